// SPDX-License-Identifier: GPL-2.0
// more board:
// more board: --trbe
// slow board: --scatter-gather
// slow board: --sinks 2
/* Tests that a window that would store too much is thinned evenly, and that no other window is. */
#include "harness.h"

#define NR_PHASES 6
#define ROUNDS 300000

/* Returns the summary of a manual window around one run of programs/phases.c. */
static json_t *trace_phases(unsigned int rounds)
{
	struct job *once;

	set_knob("sampling_period", "600000");
	once = start_job(CTL, "once");
	wait_until(in_state("recording"));
	run_ok("phases", argf("%u", rounds));
	set_knob("sampling_period", "1");
	return assert_intact(last_line(assert_job_succeeds(once, 0).out));
}

/* How often the function of @phase was entered, by all the trace files together. */
static u64 nr_rounds(int phase)
{
	g_autofree char *inputs = g_strjoinv(",", (char **)glob_paths(TRACES));
	const char *query = argf(
		"SELECT sum(count) FROM branches JOIN functions f ON f.id = target_function_id "
		"WHERE name = 'phase_%d' AND kind = 'indirect'",
		phase);

	return g_ascii_strtoull(last_line(run_ok(CTL, "query", "--csv", inputs, query)), NULL, 10);
}

static void assert_rounds_near(u64 expected, unsigned int percent)
{
	for (int phase = 0; phase < NR_PHASES; phase++) {
		u64 rounds = nr_rounds(phase);

		if (100 * (MAX(rounds, expected) - MIN(rounds, expected)) > percent * expected)
			fail_case("phase %d has %" PRIu64 " rounds, not %" PRIu64 "\n%s", phase,
				  rounds, expected,
				  run_ok(CTL, "summary", "--top", "1", matches(TRACES)));
	}
}

static double traced_share(const json_t *summary)
{
	return json_number_value(json_object_get(summary, "traced_share"));
}

/* Without copies during the window, an ETR loses nothing either. */
#define ONE_COPY NO_TRIGGERS " flush_period=0 sink_buffer_size=16M"
/* The sink holds all the trace, so that it cannot wrap however late a debug kernel copies it. */
#define NO_WRAPS NO_TRIGGERS " sink_buffer_size=32M"

TEST(trace_that_fits_stays_exact)
{
	json_t *summary;

	load_module(ONE_COPY " window_limit=300K");
	summary = trace_phases(ROUNDS / 20);
	/* The window has many slices, and would not fit without compression. */
	EXPECT_LT(300 << 10, json_u64(summary, "trace_bytes"));
	EXPECT_TRUE(traced_share(summary) == 1);
	EXPECT_EQ(0, get_stat("lost_thinned") + get_stat("bytes_thinned"));
	assert_rounds_near(ROUNDS / 20, 0);
}

TEST(every_phase_of_every_cpu_keeps_its_share)
{
	/* Enough for even the shortest phase to keep dozens of slices. */
	const u64 rounds = 2 * (u64)ROUNDS;
	json_t *summary;

	load_module(NO_WRAPS " window_limit=1500K");
	summary = trace_phases(rounds);
	TH_LOG("kept %.3f", traced_share(summary));
	EXPECT_TRUE(traced_share(summary) < 0.25);
	/* The other records of this window take a few KiB. */
	EXPECT_GT((1500 + 8) << 10, file_size(only_file(TRACES)));
	EXPECT_LT(1350 << 10, file_size(only_file(TRACES)));
	EXPECT_EQ(0, summary_loss(summary, "sink_wraps"));
	EXPECT_EQ(1, summary_loss(summary, "thinned_windows"));
	EXPECT_EQ(get_stat("bytes_thinned"), summary_loss(summary, "thinned_bytes"));
	/* A decoder that ran across a missing slice would meet one of these. */
	EXPECT_EQ(0, summary_loss(summary, "bad_packets") + summary_loss(summary, "inconsistent") +
			     summary_loss(summary, "unmapped"));
	assert_rounds_near(rounds, 25);
	assert_contains(run_ok(CTL, "summary", only_file(TRACES)), "% of the trace was kept");

	/* A whole window of the same workload adds in proportion, also through a stored profile. */
	set_knob("window_limit", "0");
	EXPECT_TRUE(traced_share(trace_phases(ROUNDS)) == 1);
	assert_rounds_near(rounds + ROUNDS, 15);
	summary = run_json(CTL, "summary", "--json", matches(TRACES));
	EXPECT_EQ(json_u64(summary, "instructions"),
		  json_u64(run_json(CTL, "summary", "--json", make_report()), "instructions"));
}

TEST(slices_grow_with_the_sync_period)
{
	json_t *summary;
	u64 skipped;

	load_module(NO_WRAPS " window_limit=1500K sync_period=16K");
	summary = trace_phases(ROUNDS);
	skipped = summary_loss(summary, "unsynced_bytes");
	TH_LOG("skipped %" PRIu64 " of %" PRIu64, skipped, json_u64(summary, "trace_bytes"));
	EXPECT_TRUE(traced_share(summary) < 0.5);
	/* Slices that are shorter than the period would lose three quarters of their bytes. */
	EXPECT_LT(skipped, json_u64(summary, "trace_bytes") / 3);
}

TEST(window_is_thinned_to_the_room_in_the_ring)
{
	/*
	 * A busy host runs the CPUs in turns, so chance decides whose trace a slice holds. One window
	 * of this size then estimates a phase with a standard deviation of 10%, and four with 5%.
	 */
	const int nr_windows = 4;

	load_module(NO_WRAPS " ring_limit=640K");
	for (int i = 0; i < nr_windows; i++)
		EXPECT_TRUE(traced_share(trace_phases(ROUNDS)) < 0.25);
	for (const char *const *path = glob_paths(TRACES); *path; path++)
		EXPECT_GT(640 << 10, file_size(*path));
	EXPECT_EQ(0, get_stat("lost_ring_full") + get_stat("bytes_dropped"));
	assert_rounds_near(nr_windows * (u64)ROUNDS, 25);
}

TEST(thinned_window_that_fills_the_ring_lets_no_other_begin)
{
	struct job *workload = start_job("phases", "2000000000");

	load_module(NO_TRIGGERS " ring_limit=64K collection_interval=1");
	wait_until(get_stat("lost_thinned") && get_stat("skipped_limit"));
	finish_job(workload, SIGKILL);
	EXPECT_EQ(1, get_stat("lost_thinned"));
	EXPECT_GE(64 << 10, get_stat("bytes_queued"));
	EXPECT_TRUE(in_state("full"));
}

TEST(launch_window_stays_contiguous)
{
	load_module(ONE_COPY " window_limit=16K sampling_period=600000");
	run_ok(CTL, "filter", "/phases$");
	set_knob("exec_trace_freq", "100");
	run_ok("phases", argf("%u", ROUNDS / 20));
	end_exec_window();
	run_ok(CTL, "drain");
	EXPECT_LT(64 << 10, file_size(only_file(TRACES)));
	assert_rounds_near(ROUNDS / 20, 0);
}

TEST_HARNESS_MAIN
