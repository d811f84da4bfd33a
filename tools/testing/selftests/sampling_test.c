// SPDX-License-Identifier: GPL-2.0
// board:
// board: --no-coresight --no-pmu
// board: --arch x86_64
// slow board: --no-pmu
// slow board: --no-coresight
/* Call stacks, wherever the module runs. */
#include "load/load.h"
#include "harness.h"
#include "support.h"
#include "symbols/named_stacks.h"
#include "topology.h"

#define LONG_NAME "com.example.a-long-name.busy"

static bool has_etm(void)
{
	return !board_has("--no-coresight") && !board_has("--arch x86_64");
}

static bool has_pmu(void)
{
	return !board_has("--no-pmu") && !board_has("--arch x86_64");
}

/* The samples whose stacks, as "process;outer;inner;", match the glob. */
static u64 samples_like(const struct named_stacks *named, const char *glob)
{
	const struct stacks *stacks = named->stacks;
	u64 sum = 0;

	for (u32 leaf = STACKS_ROOT + 1; leaf < stacks->nodes->len; leaf++) {
		g_autoptr(GString) path = g_string_new(NULL);
		u64 samples = stacks_node(stacks, leaf)->weights[WEIGHT_SAMPLES];

		for (u32 node = leaf; samples && node != STACKS_ROOT;
		     node = stacks_node(stacks, node)->parent) {
			const GArray *frames = named_site_of(named, node)->frames;

			for (guint i = 0; i < frames->len; i++)
				g_string_prepend(g_string_prepend_c(path, ';'),
						 g_array_index(frames, struct frame, i).function);
			if (stacks_site(stacks, node)->kind == SITE_PROCESS)
				g_string_prepend(g_string_prepend_c(path, ';'),
						 stacks_site(stacks, node)->name);
		}
		sum += g_pattern_match_simple(glob, path->str) ? samples : 0;
	}
	return sum;
}

static struct named_stacks *read_stacks(const char *path)
{
	struct load_options options = { .images = images_new() };
	struct profile *profile;

	if (load_profile(path, &options, &profile) || !profile->stacks)
		give_up("no stacks in %s", path);
	return named_stacks_new(profile->stacks, options.images);
}

TEST(list_has_only_what_can_be_recorded)
{
	g_autofree char *expected = g_strconcat(has_pmu() ? "cpu-cycles\n" : "", "cpu-clock\n",
						has_etm() ? "cs-etm\n" : "", NULL);
	struct outcome outcome;

	load_module(QUIET);
	outcome = shell(CTL "list");
	EXPECT_STREQ(expected, outcome.out);
	EXPECT_EQ(!has_etm(), !!strstr(outcome.err, "cs-etm cannot be recorded: no-d"));
	EXPECT_EQ(!has_pmu(), !!strstr(outcome.err, "cpu-cycles cannot be recorded"));
	EXPECT_STREQ("cpu-clock\n", shell_ok(CTL "list sw"));
}

TEST(hot_path_and_split)
{
	struct named_stacks *named;
	u64 major, minor;

	load_module(QUIET);
	expect_contains(
		shell(CTL "profile -f 1000 -o split -- busy split %d", lengthened(2500)).err,
		has_pmu() ? "cpu-cycles" : "cpu-clock");
	shell_ok(
		"test $(ls split/*.pb.gz | wc -l) = 1 && ls split/busy.*.pb.gz split/profile.html");
	named = read_stacks("split/raw.etmtrace");
	major = samples_like(named, "busy;*;main;split;major;spin;");
	minor = samples_like(named, "busy;*;main;split;minor;spin;");
	/* That kernel spends a quarter of spin's time on the interrupts that arrive there. */
	if (has_debug_kernel()) {
		major += samples_like(named, "busy;*;main;split;major;spin;el0t_64_irq;*");
		minor += samples_like(named, "busy;*;main;split;minor;spin;el0t_64_irq;*");
	}
	TH_LOG("%" PRIu64 " in major, %" PRIu64 " in minor", major, minor);
	ASSERT_LT(samples_like(named, "busy;*") * 2 / 3, major + minor);
	EXPECT_LE(65 * (major + minor), 100 * major);
	EXPECT_GE(75 * (major + minor), 100 * major);
	/* Its clock() is a system call: the kernel's frames follow those of the caller. */
	EXPECT_LT(0, samples_like(named, "*;main;*_sys_*;"));
}

TEST(deep_stack_of_a_late_process_with_a_long_name)
{
	struct named_stacks *named;
	pid_t profiler;

	load_module(QUIET);
	profiler = start(CTL "profile -n " LONG_NAME ",absent -o deep > /dev/null 2> log");
	wait_until(in_state("recording"));
	shell_ok("cp " PROGRAMS "/busy " LONG_NAME " && ./" LONG_NAME " deep %d", lengthened(1000));
	ASSERT_EQ(0, finish(profiler, SIGINT));
	shell_ok("grep \"'absent' matched no process\" log && ls deep/" LONG_NAME ".*.pb.gz");
	named = read_stacks("deep/raw.etmtrace");
	EXPECT_LT(20, samples_like(named, "*;descend;split;*"));
	EXPECT_EQ(samples_like(named, "*;descend;split;*"),
		  samples_like(named, "*;main;descend;*;split;*"));
}

TEST(falls_back_with_no_option_changed)
{
	if (has_etm())
		SKIP(return, "this board has ETM");
	shell_ok("rmmod profcollect; rm -rf " DATA_DIR "; insmod $(modinfo -n profcollect)");
	expect_contains(shell_ok(CTL "status"), has_pmu() ? "fell back to sampling cpu-cycles" :
							    "fell back to sampling cpu-clock");
	start("busy split 60000");
	shell_ok(CTL "once && cp $(" CTL "report | tail -n 1) report.zip");
	EXPECT_LT(10, samples_like(read_stacks("report.zip"), "busy;*;main;split;*"));
	expect_contains(shell_ok(CTL "inject -i report.zip --binary /busy --output llvm -o -"),
			"spin:");
}

TEST_HARNESS_MAIN
