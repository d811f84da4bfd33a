// SPDX-License-Identifier: GPL-2.0
// board: --cpus 4 --sinks 2 --links --scatter-gather --el2 --no-etm 1 --locked-etm 2 --quirks
/*
 * Tests which CPUs a window traces when it cannot have them all. On this board, the first and the
 * last CPU can be traced, each into an ETR of its own.
 */
#include <sched.h>

#include "harness.h"
#include "long_window.h"

#define FIRST 0
#define LAST 3
#define BOTH (BIT(FIRST) | BIT(LAST))
/* The two buffers of one ETR fit, at their smallest. */
#define ONE_SINK "sink_buffer_size=1M sink_memory_limit=512K"
#define FAILURES_BEFORE_SAMPLING 3

static const char *attribute_of(unsigned int cpu, const char *device, const char *attribute)
{
	return argf(DEVICES "/%s/%s", json_field_text(status_of_cpu(cpu), device), attribute);
}

static void expect_turns(struct __test_metadata *_metadata)
{
	u64 first = cpus_of_next_window();

	EXPECT_TRUE(first == BIT(FIRST) || first == BIT(LAST));
	EXPECT_EQ(BOTH & ~first, cpus_of_next_window());
	EXPECT_EQ(first, cpus_of_next_window());
	EXPECT_EQ(1, json_u64(run_json(CTL, "status", "--json"), "cpus_per_window"));
}

TEST(etrs_take_turns_beyond_the_memory_limit)
{
	load_module(NO_TRIGGERS " sampling_period=10 " ONE_SINK);
	expect_turns(_metadata);
}

TEST(cpus_take_turns_when_trace_ids_run_out)
{
	run_ok("insmod", QUIRKS, "trace_ids=1");
	load_module(NO_TRIGGERS " sampling_period=10");
	expect_turns(_metadata);
	run_ok("rmmod", "quirks");
	EXPECT_EQ(BOTH, cpus_of_next_window());
	EXPECT_TRUE(json_is_null(
		json_object_get(run_json(CTL, "status", "--json"), "cpus_per_window")));
}

TEST(launch_is_traced_although_it_is_not_its_cpus_turn)
{
	load_module(NO_TRIGGERS " sampling_period=600000 flush_period=0 " ONE_SINK);
	run_ok(CTL, "filter", "/counted");
	set_knob("exec_trace_freq", "100");
	run_ok(on_cpu(LAST), "counted", "work", "900");
	EXPECT_EQ(900, nr_rounds(end_window(), "counted"));
}

TEST(busy_sink_costs_only_its_own_cpus)
{
	const char *enable_sink;

	load_module(NO_TRIGGERS " sampling_period=10");
	enable_sink = attribute_of(FIRST, "sink", "enable_sink");
	write_file(enable_sink, "1");
	EXPECT_EQ(BIT(LAST), cpus_of_next_window());
	assert_contains(json_field_text(status_of_cpu(FIRST), "reason"), "busy: ");
	EXPECT_EQ(1, read_u64(enable_sink));
	write_file(enable_sink, "0");
	EXPECT_EQ(BOTH, cpus_of_next_window());
}

/* The core would end the path at the ETF, and the ETR behind it would stay empty. */
TEST(activated_sink_on_the_way_makes_a_route_busy)
{
	load_module(NO_TRIGGERS " sampling_period=10");
	write_file(DEVICES "/tmc_etf0/enable_sink", "1");
	EXPECT_EQ(1, __builtin_popcountll(cpus_of_next_window()));
	write_file(DEVICES "/tmc_etf0/enable_sink", "0");
}

TEST(windows_are_sampled_while_coresight_stays_busy)
{
	const char *enable_sink;
	json_t *status;

	load_module(NO_TRIGGERS " sampling_period=10 cpus=0");
	enable_sink = attribute_of(FIRST, "sink", "enable_sink");
	write_file(enable_sink, "1");
	for (int i = 0; i < FAILURES_BEFORE_SAMPLING; i++)
		assert_refused("busy", CTL, "once");
	EXPECT_EQ(0, cpus_of_next_window());
	status = run_json(CTL, "status", "--json");
	EXPECT_STREQ("sampling", json_field_text(status, "provider"));
	assert_contains(json_field_text(status, "state"), "busy: ");

	set_knob("provider", "etm");
	assert_refused("busy", CTL, "once");
	set_knob("provider", "auto");
	write_file(enable_sink, "0");
	EXPECT_TRUE(in_state("ready"));
	EXPECT_EQ(BIT(FIRST), cpus_of_next_window());
}

TEST(unit_that_was_stopped_is_counted)
{
	struct profile *profile;

	open_window("flush_period=0");
	write_file(attribute_of(FIRST, "name", "enable_source"), "0");
	run_ok(on_cpu(LAST), "counted", "work", "900");
	profile = end_window();
	EXPECT_EQ(900, nr_rounds(profile, "counted"));
	EXPECT_EQ(1, profile->totals.lost[LOSS_STOPPED_UNITS]);
	EXPECT_EQ(1, get_stat("lost_unit"));
}

TEST(trace_of_a_virtual_machine_is_dropped)
{
	struct profile *profile;

	if (!file_exists("/dev/kvm"))
		SKIP(return, "the kernel has no KVM");
	open_window("flush_period=0");
	run_ok(on_cpu(FIRST), "counted-guest", "900");
	run_ok(on_cpu(LAST), "counted", "work", "90");
	profile = end_window();
	EXPECT_EQ(0, nr_rounds(profile, "counted-guest"));
	EXPECT_EQ(90, nr_rounds(profile, "counted"));
	EXPECT_LT(0, profile->totals.lost[LOSS_GUEST_DROPS]);
}

TEST(reading_the_state_interrupts_no_cpu)
{
	const unsigned int nr_reads = 200;
	cpu_set_t cpus = {};
	u64 before;

	CPU_SET(FIRST, &cpus);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(cpus), &cpus));
	load_module(NO_TRIGGERS);
	before = function_calls_to(LAST);
	for (unsigned int i = 0; i < nr_reads; i++) {
		ASSERT_TRUE(in_state("ready"));
	}
	/* The kernel interrupts an idle CPU now and then for its own reasons. */
	EXPECT_GT(nr_reads / 4, function_calls_to(LAST) - before);
}

TEST(sync_period_sets_the_distance_between_synchronisations)
{
	const char *syncfreq;

	open_window("sync_period=5000");
	syncfreq = attribute_of(FIRST, "name", "syncfreq");
	EXPECT_EQ(12, read_u64(syncfreq));
}

TEST_HARNESS_MAIN
