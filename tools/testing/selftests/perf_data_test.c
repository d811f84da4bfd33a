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

static void expect_exact_counts(struct __test_metadata *_metadata, const char *perf_option)
{
	struct code_counts counts;
	struct profile *profile;

	run_ok(words("perf record -q --no-bpf-event -N -e cs_etm//u -m ,4M -o perf.data"),
	       perf_option, "--", "counted-linked", "work", "900");
	ASSERT_EQ(0, load_profile("perf.data", &(struct load_options){ .images = images_new() },
				  &profile));
	counts = count_in_profile(profile);
	EXPECT_EQ(600, nr_calls(&counts, "libcounted.so", "counted_hot"));
	EXPECT_EQ(90, nr_calls(&counts, "libcounted.so", "counted_indirect"));
	assert_decoders_agree("perf.data");
}

TEST(per_thread_trace_has_exact_counts)
{
	hide_kernel_symbols();
	expect_exact_counts(_metadata, "--per-thread");
}

TEST(system_wide_trace_has_exact_counts)
{
	expect_exact_counts(_metadata, "-a");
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
