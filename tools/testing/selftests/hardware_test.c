// SPDX-License-Identifier: GPL-2.0
// board: --cpus 4 --sinks 2 --links --scatter-gather --el2 --no-etm 1 --locked-etm 2 --quirks
// slow board: --scatter-gather
// slow board: --links
// slow board: --sinks 2
// slow board: --overflows
// slow board: --no-etm 0
// slow board: --locked-etm 0
// slow board: --claimed-etm 0
// slow board: --catu
// slow board: --el2
// slow board: --no-drivers
// slow board: --cpus 1
/* On each kind of hardware, first checks the board with perf, and then tests the module. */
#include "board_options.h"
#include "code_counts.h"
#include "harness.h"
#include "load/load.h"
#include "long_window.h"
#include "stock_perf.h"

/* With --overflows, the model drops this many ranges at each overflow. */
#define RANGES_PER_OVERFLOW 200

FIXTURE(hardware){};

FIXTURE_SETUP(hardware)
{
	if (board_has("--no-drivers"))
		run_ok("modprobe", "-a", "coresight-tmc", "coresight-funnel", "coresight-etm4x");
}

FIXTURE_TEARDOWN(hardware)
{
}

static bool has_device(const char *name)
{
	return file_exists(argf(DEVICES "/%s", name));
}

static bool has_trace_unit(unsigned int cpu)
{
	for (const char *const *path = glob_paths(DEVICES "/etm*/cpu"); *path; path++)
		if (read_u64(*path) == cpu)
			return true;
	return false;
}

TEST_F(hardware, drivers_find_the_devices)
{
	EXPECT_EQ(has_device("tmc_etr1"), board_has("--sinks 2"));
	EXPECT_EQ(has_device("tmc_etf0"), board_has("--links"));
	EXPECT_EQ(has_device("catu0"), board_has("--catu"));
	EXPECT_EQ(has_device("replicator0"), board_has("--links"));
	EXPECT_EQ(!!strstr(read_file(DEVICES "/tmc_etr0/buf_modes_available"), "tmc-sg"),
		  board_has("--scatter-gather"));
	EXPECT_EQ(!!strstr(run_ok("dmesg"), "started at EL2"), board_has("--el2"));
	for (unsigned int cpu = 0; cpu < board_cpus(); cpu++)
		EXPECT_EQ(has_trace_unit(cpu), board_has_etm(cpu));
}

TEST_F(hardware, perf_decodes_the_trace_of_each_cpu)
{
	hide_kernel_symbols();
	for (unsigned int cpu = 0; cpu < board_cpus(); cpu++) {
		const char *branches;

		if (!board_has_etm(cpu))
			continue;
		branches = perf_trace_known(cpu, args("-e", "cs_etm//u", "-C", argf("%u", cpu)));
		if (!board_can_trace(cpu)) {
			EXPECT_STREQ(branches, "");
		} else if (board_has("--overflows")) {
			EXPECT_GT(branches_to(branches, "even"), KNOWN_EVEN * 9 / 10);
			EXPECT_LT(branches_to(branches, "even"), KNOWN_EVEN);
			EXPECT_LT(0, count_occurrences(perf_dump_packets(), "I_OVERFLOW"));
		} else {
			assert_known_counts(branches);
		}
	}
}

static void expect_traced(struct __test_metadata *_metadata, unsigned int cpu)
{
	struct code_counts counts;
	struct profile *profile;
	u64 calls, overflows;

	load_module(NO_TRIGGERS " sampling_period=600000 flush_period=0");
	run_ok(CTL, "filter", "/counted");
	set_knob("exec_trace_freq", "100");
	run_ok("taskset", "-c", argf("%u", cpu), "counted-static", "work", "9000");
	end_exec_window();
	run_ok(CTL, "drain");
	ASSERT_EQ(0, load_profile(only_file(TRACES),
				  &(struct load_options){ .images = images_new() }, &profile));

	counts = count_in_profile(profile);
	overflows = profile->totals.lost[LOSS_OVERFLOWS];
	calls = nr_calls(&counts, "counted-static", "counted_hot");
	if (!board_can_trace(cpu)) {
		EXPECT_EQ(0, calls);
	} else if (board_has("--overflows")) {
		EXPECT_LT(0, overflows);
		EXPECT_TRUE(calls > 3000 && calls <= 6000);
		/* A call and its return each end a range. */
		EXPECT_LE(6000, calls + overflows * RANGES_PER_OVERFLOW / 2);
	} else {
		EXPECT_EQ(6000, calls);
	}
}

TEST_F(hardware, module_traces_each_cpu)
{
	for (unsigned int cpu = 0; cpu < board_cpus(); cpu++)
		expect_traced(_metadata, cpu);
}

/* The CATU's driver allocates with interrupts off, and stays claimed if that fails. */
TEST_F(hardware, windows_survive_every_size_of_buffer)
{
	static const char *const sizes[] = { "1G", "64K", "2M" };

	if (!board_has("--catu"))
		SKIP(return, "the board has no CATU");
	load_module(NO_TRIGGERS " sampling_period=10 provider=etm");
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		set_knob("sink_buffer_size", sizes[i]);
		run_ok(CTL, "once");
	}
	EXPECT_EQ(0, get_stat("lost_sink"));
}

TEST_F(hardware, overflows_end_if_the_cpus_may_be_stalled)
{
	struct profile *profile;

	if (!board_has("--overflows"))
		SKIP(return, "the board does not overflow");
	open_window("flush_period=0 allow_stalls=1");
	run_ok("counted", "work", "9000");
	profile = end_window();
	EXPECT_EQ(0, profile->totals.lost[LOSS_OVERFLOWS]);
	EXPECT_EQ(9000, nr_rounds(profile, "counted"));
}

TEST_F(hardware, status_lists_each_cpu_and_why_it_is_not_traced)
{
	json_t *cpus;

	load_module(NO_TRIGGERS " sampling_period=10");
	/* A debugger's claim shows only when the unit is enabled. */
	if (board_has("--claimed-etm"))
		run_ok(CTL, "once");
	cpus = json_object_get(run_json(CTL, "status", "--json"), "cpus");
	ASSERT_EQ(board_cpus(), json_array_size(cpus));
	for (unsigned int cpu = 0; cpu < board_cpus(); cpu++) {
		json_t *entry = json_array_get(cpus, cpu);

		EXPECT_EQ(board_can_trace(cpu), json_is_true(json_object_get(entry, "traced")));
		if (!board_can_trace(cpu))
			assert_contains(json_field_text(entry, "reason"), board_why_untraced(cpu));
	}
}

TEST_F(hardware, doctor_fails_only_if_a_cpu_is_not_traced)
{
	struct outcome outcome;
	bool all_traced = true;

	load_module(NO_TRIGGERS);
	for (unsigned int cpu = 0; cpu < board_cpus(); cpu++)
		all_traced &= board_can_trace(cpu);
	outcome = run("taskset", "-c", "0", CTL, "doctor");
	EXPECT_EQ(!all_traced, outcome.status);
	EXPECT_EQ(!all_traced, !!strstr(outcome.out, "To fix it"));
	assert_contains(outcome.out, "ok    a test capture decodes");
}

/* perf leaves its address ranges in the trace units, and the module must clear them. */
TEST_F(hardware, module_traces_after_a_filtered_perf_session)
{
	unsigned int cpu = board_cpus() - 1;

	hide_kernel_symbols();
	/*
	 * Filter on kernel addresses. A range in a file needs --per-thread, and perf 6.12 then
	 * requires a trace unit on every CPU.
	 */
	run_ok(words("perf record -qBN --no-bpf-event -o perf.data -e cs_etm// -C"),
	       argf("%u", cpu), "--filter", "filter 0xffff800000000000/0x1000", "true");
	expect_traced(_metadata, cpu);
}

TEST_HARNESS_MAIN
