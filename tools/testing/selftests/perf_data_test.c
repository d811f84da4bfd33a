// SPDX-License-Identifier: GPL-2.0
// board:
// slow board: --el2
/* Decodes trace files from stock perf, and compares the fast path with OpenCSD on real programs. */
#include "code_counts.h"
#include "harness.h"
#include "load/load.h"
#include "stock_perf.h"

static void assert_decoders_agree(const char *input)
{
	run_ok(CTL, "inject", "-i", input, "--decoder", "auto", "-o", "auto.txt");
	run_ok(CTL, "inject", "-i", input, "--decoder", "opencsd", "-o", "opencsd.txt");
	run_ok("cmp", "auto.txt", "opencsd.txt");
}

/* @perf and @program start the two commands. Each is one argument, or several from words(). */
static void expect_exact_counts(struct __test_metadata *_metadata, const char *perf,
				const char *program)
{
	struct code_counts counts;
	struct profile *profile;

	run_ok(perf, words("-q --no-bpf-event -N -e cs_etm//u -m ,4M -o perf.data --"), program,
	       "work", "900");
	ASSERT_EQ(0, load_profile("perf.data", &(struct load_options){ .images = images_new() },
				  &profile));
	counts = count_in_profile(profile);
	EXPECT_EQ(600, nr_calls(&counts, "libcounted.so", "counted_hot"));
	EXPECT_EQ(90, nr_calls(&counts, "libcounted.so", "counted_indirect"));
	assert_decoders_agree("perf.data");
}

static const char *calls_of(const char *input, const char *function)
{
	return last_line(run_ok(CTL, "query", "--csv", input,
				argf("SELECT sum(count) FROM ranges WHERE first = "
				     "(SELECT address FROM functions WHERE name = '%s')",
				     function)));
}

TEST(per_thread_trace_has_exact_counts)
{
	hide_kernel_symbols();
	expect_exact_counts(_metadata, words("perf record --per-thread"), "counted-linked");
}

/*
 * The program starts as a traced copy of perf, and nothing in the trace marks the exec. So any of
 * its libraries that lands where perf had one is ambiguous. With the legacy layout, perf's are far
 * away.
 */
TEST(system_wide_trace_has_exact_counts)
{
	expect_exact_counts(_metadata, words("setarch --addr-compat-layout perf record -a"),
			    words("setarch aarch64 counted-linked"));
}

/* The board has no vmlinux, and the kernel has patched its code since it was built. */
TEST(kcore_directory_gives_exact_counts_in_the_kernel)
{
	if (!is_slow_run())
		SKIP(return, "perf is slow to copy the kernel");
	run_ok(words("taskset -c 0 perf record -qN --no-bpf-event --kcore --per-thread"),
	       words("-e cs_etm/contextid/ -m ,4M -o recording known"));
	run_ok(CTL, "inject", "-i", "recording", "--output", "branch-list", "-o", "stored");
	EXPECT_EQ(0, summary_loss(run_json(CTL, "summary", "--json", "stored"), "inconsistent"));
	EXPECT_STREQ(argf("%d", KNOWN_SYSCALL), calls_of("stored", "__arm64_sys_getpid"));
	EXPECT_STREQ(argf("%d", KNOWN_ODD), calls_of("stored", "odd"));
	assert_decoders_agree("recording");
}

TEST(decoders_agree_on_real_programs)
{
	const char *trace;

	load_module(NO_TRIGGERS " sampling_period=600000 flush_period=50 exec_trace_freq=100");
	run_ok("ls-pipeline.sh", "-l", "/usr/sbin");
	end_exec_window();
	run_ok(CTL, "drain");
	trace = only_file(TRACES);
	assert_decoders_agree(trace);
	EXPECT_LT(1000000, json_u64(run_json(CTL, "summary", "--json", trace), "instructions"));
}

TEST_HARNESS_MAIN
