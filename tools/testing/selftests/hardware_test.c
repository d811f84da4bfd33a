// SPDX-License-Identifier: GPL-2.0
// board: --cpus 4 --sinks 2 --links --scatter-gather --el2 --no-etm 1 --locked-etm 2
// slow board: --scatter-gather
// slow board: --links
// slow board: --sinks 2
// slow board: --overflows
// slow board: --no-etm 0
// slow board: --locked-etm 0
// slow board: --el2
// slow board: --no-drivers
// slow board: --cpus 1
/* On each kind of hardware, perf shows that the board works, and then the module has to. */
#include "load/load.h"
#include "harness.h"
#include "stock_perf.h"
#include "tally.h"
#include "topology.h"

#define DEVICES "/sys/bus/coresight/devices"

FIXTURE(hardware){};

FIXTURE_SETUP(hardware)
{
	if (board_has("--no-drivers"))
		shell_ok("modprobe -a coresight-tmc coresight-funnel coresight-etm4x");
}

FIXTURE_TEARDOWN(hardware)
{
}

static bool has_device(const char *name)
{
	return !shell("test -e " DEVICES "/%s", name).status;
}

TEST_F(hardware, drivers_find_it)
{
	EXPECT_EQ(has_device("tmc_etr1"), board_has("--sinks 2"));
	EXPECT_EQ(has_device("tmc_etf0"), board_has("--links"));
	EXPECT_EQ(has_device("replicator0"), board_has("--links"));
	EXPECT_EQ(!shell("grep tmc-sg " DEVICES "/tmc_etr0/buf_modes_available").status,
		  board_has("--scatter-gather"));
	EXPECT_EQ(!shell("dmesg | grep 'started at EL2'").status, board_has("--el2"));
	for (unsigned int cpu = 0; cpu < board_cpus(); cpu++)
		EXPECT_EQ(!shell("grep -x %u " DEVICES "/etm*/cpu", cpu).status,
			  board_has_etm(cpu));
}

TEST_F(hardware, perf_decodes_it)
{
	for (unsigned int cpu = 0; cpu < board_cpus(); cpu++) {
		g_autofree char *options = g_strdup_printf("-e cs_etm//u -C %u", cpu);
		const char *branches;

		if (!board_has_etm(cpu))
			continue;
		branches = perf_trace_known(cpu, options);
		if (!board_traces(cpu)) {
			EXPECT_STREQ(branches, "");
		} else if (board_has("--overflows")) {
			EXPECT_GT(arrivals(branches, "even"), KNOWN_EVEN * 9 / 10);
			EXPECT_LT(arrivals(branches, "even"), KNOWN_EVEN);
			shell_ok("perf script -D --itrace=e | grep -c I_OVERFLOW");
		} else {
			expect_known_counts(branches);
		}
	}
}

static void expect_traced(struct __test_metadata *_metadata, unsigned int cpu)
{
	struct profile *profile;
	u64 calls;

	load_module(QUIET " sampling_period=60000 flush_period=0");
	shell_ok(CTL "filter /counted");
	set_knob("exec_trace_freq", "100");
	shell_ok("taskset -c %u counted-static work 9000", cpu);
	set_knob("enabled", "0");
	wait_until(get_stat("windows_exec") == 1);
	shell_ok(CTL "drain && cp " TRACES " window");
	ASSERT_EQ(0, load_profile("window", &(struct load_options){ .images = images_new() },
				  &profile));

	struct tally tally = tally_profile(profile);

	calls = tally_calls(&tally, "counted-static", "counted_hot");
	if (!board_traces(cpu)) {
		EXPECT_EQ(0, calls);
	} else if (board_has("--overflows")) {
		EXPECT_LT(0, profile->totals.lost[LOSS_OVERFLOWS]);
		EXPECT_TRUE(calls > 3000 && calls <= 6000);
	} else {
		EXPECT_EQ(6000, calls);
	}
}

TEST_F(hardware, module_traces_it)
{
	for (unsigned int cpu = 0; cpu < board_cpus(); cpu++)
		expect_traced(_metadata, cpu);
}

TEST_F(hardware, status_says_which_cpus_and_why_not)
{
	json_t *cpus;

	load_module(QUIET);
	cpus = json_object_get(shell_json(CTL "status --json"), "cpus");
	ASSERT_EQ(board_cpus(), json_array_size(cpus));
	for (unsigned int cpu = 0; cpu < board_cpus(); cpu++) {
		json_t *entry = json_array_get(cpus, cpu);

		EXPECT_EQ(board_traces(cpu), json_is_true(json_object_get(entry, "traced")));
		if (!board_traces(cpu))
			expect_contains(json_string_value(json_object_get(entry, "reason")),
					board_has_etm(cpu) ? "not-authorised" : "no-device");
	}
}

TEST_F(hardware, doctor_finds_what_is_wrong)
{
	struct outcome outcome;
	bool all_traced = true;

	load_module(QUIET);
	for (unsigned int cpu = 0; cpu < board_cpus(); cpu++)
		all_traced &= board_traces(cpu);
	outcome = shell("taskset -c %u " CTL "doctor", board_cpus() - 1);
	EXPECT_EQ(!all_traced, outcome.status);
	EXPECT_EQ(!all_traced, !!strstr(outcome.out, "To fix it"));
	expect_contains(outcome.out, "ok    a test capture decodes");
}

/* perf leaves its address ranges in the trace units. */
TEST_F(hardware, module_follows_a_filtered_perf_session)
{
	unsigned int cpu = board_cpus() - 1;

	/* With --per-thread, which a range in a file needs, perf 6.12 wants a unit on every CPU. */
	shell_ok("perf record -qBN -o perf.data -e cs_etm// -C %u "
		 "--filter 'filter 0xffff800000000000/0x1000' true",
		 cpu);
	expect_traced(_metadata, cpu);
}

TEST_HARNESS_MAIN
