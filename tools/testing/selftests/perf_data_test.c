// SPDX-License-Identifier: GPL-2.0
// board:
// slow board: --el2
/* Recordings made by stock perf, and both decoders on the board's own trace. */
#include "load/load.h"
#include "harness.h"
#include "support.h"
#include "tally.h"

#define SAME_WITH_OPENCSD                                                                \
	"for d in auto opencsd; do " CTL "inject -i %s --decoder $d -o $d.txt; done && " \
	"cmp auto.txt opencsd.txt"

static void expect_counts(struct __test_metadata *_metadata, const char *options)
{
	struct profile *profile;
	struct tally tally;

	shell_ok(
		"perf record -q --no-bpf-event -N -e cs_etm//u -m ,4M %s -o perf.data -- counted-linked work 900",
		options);
	ASSERT_EQ(0, load_profile("perf.data", &(struct load_options){ .images = images_new() },
				  &profile));
	tally = tally_profile(profile);
	EXPECT_EQ(600, tally_calls(&tally, "libcounted.so", "counted_hot"));
	EXPECT_EQ(90, tally_calls(&tally, "libcounted.so", "counted_indirect"));
	shell_ok(SAME_WITH_OPENCSD, "perf.data");
}

TEST(per_thread)
{
	expect_counts(_metadata, "--per-thread");
}

TEST(system_wide)
{
	expect_counts(_metadata, "-a");
}

TEST(decoders_agree_on_real_programs)
{
	load_module(QUIET " sampling_period=60000 flush_period=50 exec_trace_freq=100");
	shell_ok("ls -l /usr/bin | sort | gzip | wc");
	set_knob("enabled", "0");
	wait_until(get_stat("windows_exec") == 1);
	shell_ok(CTL "drain && cp " TRACES " window && " SAME_WITH_OPENCSD, "window");
	EXPECT_LT(1000000, json_u64(shell_json(CTL "summary --json window"), "instructions"));
}

TEST_HARNESS_MAIN
