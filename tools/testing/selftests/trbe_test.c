// SPDX-License-Identifier: GPL-2.0
// more board: --trbe
// slow board: --trbe --el2
// slow board: --trbe --cpus 16
// slow board: --trbe --el2 --midr 0x410fd490
/* Tests what is particular to TRBE: copies without loss, full buffers, and the choice of CPUs. */
#include <signal.h>

#include "board_options.h"
#include "code_counts.h"
#include "harness.h"
#include "long_window.h"
#include "stock_perf.h"

#define MIN_COPIES 50
#define UNBOUND_WORKER_CPUS "/sys/devices/virtual/workqueue/cpumask"

TEST(every_cpu_is_counted_exactly_with_default_buffers)
{
	struct profile *profile;

	open_window("");
	for (unsigned int cpu = 0; cpu < board_cpus(); cpu++)
		run_ok(on_cpu(cpu), "counted", "work", argf("%u", 30 * (cpu + 1)));
	profile = end_window();
	EXPECT_EQ(30 * board_cpus() * (board_cpus() + 1) / 2, nr_rounds(profile, "counted"));
	EXPECT_EQ(0, get_stat("lost_copy") + get_stat("lost_wrap") + get_stat("lost_sink"));
}

/* Each copy starts the trace of a CPU with a gap flag, so the flags of one CPU count the copies. */
static unsigned int copies_of_cpu_0(void)
{
	g_auto(GStrv)
		lines = g_strsplit(run_ok(CTL, "inject", "--dump", only_file(TRACES)), "\n", -1);
	unsigned int count = 0;

	for (char **line = lines; *line; line++)
		count += strstr(*line, " cpu=0 bytes=") && g_str_has_suffix(*line, "gap=1");
	return count;
}

/* The driver drops thread IDs if it is started on top of a task in a PID namespace. */
TEST(copies_lose_nothing_while_containers_run)
{
	const u64 rounds_per_run = 1500000;
	struct job *containers[2];
	struct profile *profile;
	u64 rounds = 0;

	for (unsigned int cpu = 0; cpu < ARRAY_SIZE(containers); cpu++)
		containers[cpu] = start_job(on_cpu(cpu), words("unshare --pid --fork --kill-child"),
					    "md5sum", "/dev/zero");
	open_window("flush_period=5");
	for (s64 end = g_get_monotonic_time() + scale_duration(3) * G_USEC_PER_SEC;
	     g_get_monotonic_time() < end; rounds += 2 * rounds_per_run)
		run_ok(words("unshare --pid --fork counted threads"),
		       argf("%" PRIu64, rounds_per_run));
	for (unsigned int cpu = 0; cpu < ARRAY_SIZE(containers); cpu++)
		finish_job(containers[cpu], SIGKILL);
	profile = end_window();

	EXPECT_EQ(rounds, nr_rounds(profile, "counted"));
	EXPECT_LE(MIN_COPIES, copies_of_cpu_0());
	EXPECT_EQ(0, get_stat("lost_copy") + get_stat("lost_wrap"));
	EXPECT_EQ(0, profile->totals.lost[LOSS_UNSYNCED_BYTES] +
			     profile->totals.lost[LOSS_BAD_PACKETS]);
}

/*
 * The workload makes many times more trace than the buffer holds, and no timer makes a copy. The
 * module's worker shares the workload's CPU, because a busy host can stop one emulated CPU for
 * longer than another takes to fill its buffer.
 */
TEST(polling_copies_a_buffer_before_it_is_full)
{
	const char *worker_cpus = read_file(UNBOUND_WORKER_CPUS);
	struct profile *profile;

	write_file(UNBOUND_WORKER_CPUS, "1");
	open_window("flush_period=600000 sink_buffer_size=2M");
	run_ok(on_cpu(0), "counted", "work", "3000000");
	write_file(UNBOUND_WORKER_CPUS, worker_cpus);
	profile = end_window();
	EXPECT_LT(3 * 2 << 20, get_stat("bytes_captured"));
	EXPECT_EQ(0, get_stat("lost_wrap"));
	EXPECT_EQ(3000000, nr_rounds(profile, "counted"));
}

TEST(full_buffer_is_a_counted_gap_and_tracing_resumes)
{
	struct profile *profile;
	u64 copies;

	open_window("flush_period=0 sink_buffer_size=1M");
	run_ok(on_cpu(1), "counted", "work", "1500000");
	set_knob("flush_period", "10");
	wait_until(get_stat("lost_copy"));
	copies = get_stat("lost_copy");
	run_ok(on_cpu(1), "counted-static", "work", "900");
	profile = end_window();

	EXPECT_LT(0, profile->totals.lost[LOSS_SINK_WRAPS]);
	EXPECT_EQ(get_stat("lost_wrap"), profile->totals.lost[LOSS_SINK_WRAPS]);
	EXPECT_EQ(copies, profile->totals.lost[LOSS_COPY_GAPS]);
	EXPECT_LT(0, nr_rounds(profile, "counted"));
	EXPECT_GT(1500000, nr_rounds(profile, "counted"));
	EXPECT_EQ(900, nr_rounds(profile, "counted-static"));
}

TEST(cpus_and_sinks_knobs_choose_the_cpus)
{
	load_module(NO_TRIGGERS " sampling_period=10 cpus=1");
	EXPECT_EQ(BIT(1), cpus_of_next_window());
	assert_contains(run_ok("taskset", "-c", "1", CTL, "doctor"), "      CPU 0: excluded");
	EXPECT_STREQ("1", json_field_text(run_json(CTL, "config", "--json"), "cpus"));

	set_knob("cpus", "auto");
	set_knob("sinks", "trbe0");
	EXPECT_EQ(BIT(0), cpus_of_next_window());
	set_knob("sinks", "trbe");
	EXPECT_EQ(BIT(board_cpus()) - 1, cpus_of_next_window());
	set_knob("sinks", "tmc_etr0");
	EXPECT_STREQ("sampling", json_field_text(run_json(CTL, "status", "--json"), "provider"));
}

TEST(cpus_take_turns_beyond_the_memory_limit)
{
	const u64 all = BIT(board_cpus()) - 1;
	u64 first;

	/* Buffers of a quarter of the size fit. */
	load_module(argf(NO_TRIGGERS " sampling_period=10 sink_memory_limit=%uM", board_cpus()));
	EXPECT_TRUE(json_is_null(
		json_object_get(run_json(CTL, "status", "--json"), "cpus_per_window")));
	EXPECT_EQ(all, cpus_of_next_window());

	set_knob("sink_memory_limit", argf("%uM", board_cpus() / 2));
	EXPECT_EQ(board_cpus() / 2, json_u64(run_json(CTL, "status", "--json"), "cpus_per_window"));
	first = cpus_of_next_window();
	EXPECT_EQ(board_cpus() / 2, __builtin_popcountll(first));
	EXPECT_EQ(all & ~first, cpus_of_next_window());
}

TEST(perf_and_a_window_do_not_disturb_each_other)
{
	const char *perf = words("perf record -qBN --no-bpf-event -o perf.data -e cs_etm//u -a");
	struct job *job;

	hide_kernel_symbols();
	open_window("");
	EXPECT_NE(0, run(perf, "true").status);
	run_ok("counted", "work", "900");
	EXPECT_EQ(900, nr_rounds(end_window(), "counted"));

	load_module(NO_TRIGGERS " sampling_period=10");
	job = start_job(perf, "sleep", "600");
	wait_until(in_state("busy"));
	assert_refused("busy", CTL, "once");
	finish_job(job, SIGINT);
	run_ok(CTL, "once");
}

TEST_HARNESS_MAIN
