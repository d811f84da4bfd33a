// SPDX-License-Identifier: GPL-2.0
// more board: --no-coresight --no-pmu
// slow board: --arch x86_64
// slow board: --no-coresight
/* Tests that sampled stacks are whole, in the places where unwinding is hard. */
#include "board_options.h"
#include "harness.h"
#include "sampled_stacks.h"

#define DURATION argf("%d", scale_duration(500))

FIXTURE(unwinding){};

FIXTURE_VARIANT(unwinding)
{
	const char *call_graph;
};

FIXTURE_VARIANT_ADD(unwinding, fp){ "fp" };
FIXTURE_VARIANT_ADD(unwinding, dwarf){ "dwarf" };

FIXTURE_SETUP(unwinding)
{
	load_module(NO_TRIGGERS);
}

FIXTURE_TEARDOWN(unwinding)
{
}

/* @command is a placeholder from words() or args(). */
static struct named_stacks *profile(const char *call_graph, const char *command)
{
	run_ok(CTL, "profile", "--call-graph", call_graph, "-f", "500", "-o", "out", "--", command,
	       DURATION);
	return read_stacks("out/raw.etmtrace");
}

/* Every sample that matches @leaf must match @stack too. */
static void expect_stack(struct __test_metadata *_metadata, const struct named_stacks *named,
			 const char *leaf, const char *stack)
{
	EXPECT_LT(5, samples_matching(named, leaf));
	EXPECT_EQ(samples_matching(named, leaf), samples_matching(named, stack));
}

TEST_F(unwinding, plt_stub_keeps_its_caller)
{
	expect_stack(_metadata, profile(variant->call_graph, words("awkward plt")), "*;labs@plt;",
		     "*;main;caller;call_plt;labs@plt;");
}

TEST_F(unwinding, leaf_without_unwind_tables_keeps_its_caller)
{
	expect_stack(_metadata, profile(variant->call_graph, words("awkward assembly")),
		     "*;assembly_leaf;", "*;main;caller;assembly_leaf;");
}

TEST_F(unwinding, vdso_is_named_and_keeps_its_caller)
{
	struct named_stacks *named = profile(variant->call_graph, words("awkward vdso"));

	EXPECT_LT(5, samples_matching(named, "*;clock_gettime;[vdso];"));
	/* Debian's C library for x86-64 has no frame pointers. */
	if (!board_has("--arch x86_64"))
		expect_stack(_metadata, named, "*;call_vdso;*[vdso];",
			     "*;main;caller;call_vdso;clock_gettime;*[vdso];");
}

TEST_F(unwinding, stack_crosses_a_signal_frame)
{
	expect_stack(_metadata, profile(variant->call_graph, words("awkward signal")),
		     "*;handler;caller;assembly_leaf;",
		     board_has("--arch x86_64") ?
			     "*;main;*interrupted;*;handler;caller;*_leaf;" :
			     "*;main;await_signal;interrupted;[vdso];handler;caller;*_leaf;");
}

TEST_F(unwinding, stack_crosses_from_a_signal_stack)
{
	expect_stack(_metadata, profile(variant->call_graph, words("awkward signal-stack")),
		     "*;handler;caller;assembly_leaf;",
		     board_has("--arch x86_64") ?
			     "*;interrupted;*;handler;caller;*_leaf;" :
			     "*;await_signal;interrupted;[vdso];handler;caller;*_leaf;");
}

TEST_F(unwinding, generated_code_is_named_from_a_container_that_has_exited)
{
	const char *container =
		args(words("unshare --mount --pid --fork sh -c"),
		     "mount -t tmpfs none /tmp && exec awkward generated $(($0 * 3))");

	expect_stack(_metadata, profile(variant->call_graph, container), "*;JS:?hot loop;",
		     board_has("--arch x86_64") ? "*;main;*JS:?hot loop;" :
						  "*;main;caller;JS:?hot loop;");
}

TEST(stacks_without_frame_pointers_are_marked_and_get_advice)
{
	struct outcome outcome;

	load_module(NO_TRIGGERS);
	outcome = run(CTL, "profile", "-f", "500", "-o", "out", "--", "frameless", DURATION);
	assert_contains(outcome.err, "--call-graph dwarf");
	expect_stack(_metadata, read_stacks("out/raw.etmtrace"), "*;compare;",
		     board_has("--arch x86_64") ? "*[truncated];*compare;" :
						  "*[missing frames];descend;*compare;");
	outcome = run(CTL, "profile", "-f", "500", "-o", "out", "--", "busy", "split", DURATION);
	EXPECT_FALSE(strstr(outcome.err, "--call-graph"));
}

static const char *record_with_perf(const char *options, const char *command)
{
	run_ok(words("perf record -qN --no-bpf-event -F 500 -o perf.data"), words(options), "--",
	       words(command), DURATION);
	return run_ok(words("perf script -i perf.data --no-inline -F comm,ip,sym"));
}

TEST(dwarf_reaches_main_at_least_as_often_as_perf)
{
	const char *script = record_with_perf("--call-graph dwarf", "frameless");
	u64 perf_whole = count_occurrences(script, " main\n"), whole, all;
	struct named_stacks *named = read_stacks("perf.data");
	u64 perf_all = samples_matching(named, "*");

	EXPECT_LE(perf_whole, samples_matching(named, "*;main;*"));
	load_module(NO_TRIGGERS);
	named = profile("dwarf", "frameless");
	whole = samples_matching(named, "frameless;*;main;*");
	all = samples_matching(named, "frameless;*");
	TH_LOG("main is in %" PRIu64 " of %" PRIu64 " samples, and for perf in %" PRIu64
	       " of %" PRIu64,
	       whole, all, perf_whole, perf_all);
	/* The other samples are from before and after main(). */
	expect_stack(_metadata, named, "*;descend;*", "*;main;descend;*");
	expect_stack(_metadata, named, "*;compare;*", "*;main;descend;*;compare;*");
	/* The dynamic linker's entry point has no unwind tables. */
	EXPECT_GE(all / 20, samples_matching(named, "*[truncated]*") -
				    samples_matching(named, "*[truncated];[ld-linux*"));
}

TEST(perf_samples_are_read_as_perf_reads_them)
{
	const char *script = record_with_perf("-g", "busy split");
	struct named_stacks *named = read_stacks("perf.data");

	EXPECT_LT(50, samples_matching(named, "busy;*;main;split;*"));
	EXPECT_EQ(count_occurrences(script, "\n\n"), samples_matching(named, "*"));
	EXPECT_EQ(count_occurrences(script, " split\n"), samples_matching(named, "*;split;*"));
	EXPECT_EQ(count_occurrences(script, " do_el0_svc\n"),
		  samples_matching(named, "*;do_el0_svc;*"));
}

TEST_HARNESS_MAIN
