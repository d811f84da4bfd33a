// SPDX-License-Identifier: GPL-2.0
// board:
// slow board: --trbe
/* Tests when windows are recorded, and what they contain. */
#include "board_options.h"
#include "harness.h"
#include "load/load.h"

static u64 windows_in(const json_t *summary, const char *trigger)
{
	return json_u64(json_object_get(summary, "windows_by_trigger"), trigger);
}

/* Runs "busy @mode" with the trigger @knob turned on, and ends the window that the run starts. */
static void record_launch(const char *knob, const char *mode, int run_ms)
{
	set_knob(knob, "100");
	run_ok("busy", mode, argf("%d", run_ms));
	wait_until(in_state("recording"));
	set_knob(knob, "0");
	set_knob("enabled", "0");
	wait_until(!in_state("recording"));
	set_knob("enabled", "1");
}

TEST(report_contains_the_windows_of_every_trigger)
{
	json_t *summary;
	int run_ms;

	load_module(NO_TRIGGERS " sampling_period=600000");
	/* If the module cannot hold tasks, the workload must still run when tracing starts. */
	run_ms = holds_launches() ? scale_duration(20) : 500;
	run_ok(CTL, "filter", "/busy");
	record_launch("exec_trace_freq", "split", run_ms);
	wait_until(get_stat("windows_exec") == 1);
	record_launch("applaunch_trace_freq", "launch", run_ms);
	wait_until(get_stat("windows_applaunch") == 1);
	set_knob("sampling_period", "100");
	set_knob("collection_interval", "1");
	wait_until(get_stat("windows_periodic") >= 2);
	set_knob("enabled", "0");
	wait_until(!in_state("recording"));
	ASSERT_EQ(0, get_stat("bytes_delivered"));

	summary = run_json(CTL, "summary", "--json", make_report());
	EXPECT_EQ(1, windows_in(summary, "exec"));
	EXPECT_EQ(1, windows_in(summary, "applaunch"));
	EXPECT_EQ(get_stat("windows_periodic"), windows_in(summary, "periodic"));
	EXPECT_LT(100000, json_u64(summary, "instructions"));
	EXPECT_EQ(0, get_stat("bytes_queued"));
}

TEST(zero_disables_triggers_and_the_cooldown_skips_them)
{
	load_module(NO_TRIGGERS " sampling_period=10");
	for (int i = 0; i < 15; i++)
		run_ok("busy", "launch", "1");
	/* Wait for longer than the shortest collection interval. */
	g_usleep(1200000);
	EXPECT_EQ(0, get_stat("bytes_produced"));

	set_knob("trigger_cooldown", "600");
	set_knob("exec_trace_freq", "100");
	run_ok("true");
	wait_until(get_stat("windows_exec") == 1);
	run_ok("true");
	run_ok("true");
	EXPECT_EQ(1, get_stat("windows_exec"));
	EXPECT_EQ(2, get_stat("skipped_cooldown"));
}

struct span {
	u64 begin;
	u64 end;
};

/* Joins windows that follow each other without a pause. They overlap by the time of one copy. */
static int add_span(void *data, const struct input_part *part)
{
	const struct window *window = part->capture->window;
	struct span span = { window->from, window->until };
	GArray *spans = data;

	if (spans->len && g_array_index(spans, struct span, spans->len - 1).end >= span.begin)
		g_array_index(spans, struct span, spans->len - 1).end = span.end;
	else
		g_array_append_val(spans, span);
	return 0;
}

/* The launches go on for longer than one window may, and then come ever later in a window. */
TEST(with_no_cooldown_every_launch_gets_a_whole_period)
{
	GArray *spans = g_array_new(false, false, sizeof(struct span));
	const u64 period_ms = scale_duration(100);
	struct span launches[40];

	load_module(argf(NO_TRIGGERS " sampling_period=%" PRIu64, period_ms));
	if (!holds_launches())
		SKIP(return, "the kernel cannot hold a launch for the next window");
	run_ok(CTL, "filter", "/true$");
	set_knob("exec_trace_freq", "100");
	for (size_t i = 0; i < ARRAY_SIZE(launches); i++) {
		launches[i].begin = boot_time();
		run_ok("true");
		launches[i].end = boot_time();
		g_usleep((i < 25 ? 4 : i - 25) * period_ms * 100);
	}
	wait_until(in_state("ready"));
	run_ok(CTL, "drain");
	for (const char *const *path = glob_paths(TRACES); *path; path++) {
		ASSERT_EQ(0, load_parts(*path, &(struct load_options){ .images = images_new() },
					add_span, spans));
	}

	for (size_t i = 0; i < ARRAY_SIZE(launches); i++) {
		bool covered = false;

		for (guint j = 0; j < spans->len; j++) {
			const struct span *span = &g_array_index(spans, struct span, j);

			covered |= span->begin < launches[i].end &&
				   span->end >= launches[i].begin + period_ms * 1000000;
		}
		EXPECT_TRUE(covered);
	}
}

TEST(full_ring_skips_new_windows_and_counts_them)
{
	json_t *summary;
	u64 queued;

	load_module(NO_TRIGGERS " ring_limit=64K sampling_period=600000 exec_trace_freq=100");
	wait_until(run_ok("ls-pipeline.sh", "-l", "/usr/bin") && get_stat("skipped_limit"));
	queued = get_stat("bytes_queued");
	run_ok("true");
	EXPECT_TRUE(in_state("full"));
	EXPECT_EQ(queued, get_stat("bytes_queued"));
	EXPECT_GE(64 << 10, queued);

	set_knob("exec_trace_freq", "0");
	run_ok(CTL, "drain");
	summary = run_json(CTL, "summary", "--json", matches(TRACES));
	EXPECT_LT(0, json_u64(summary, "instructions"));
	EXPECT_EQ(get_stat("lost_ring_full"), summary_loss(summary, "ring_drops"));
	EXPECT_LT(0, summary_loss(summary, "ring_drops"));
	EXPECT_TRUE(in_state("ready"));
}

#define FLUSH_MS 500
#define NR_PERIODS 6
#define SINK_SIZE (16 << 10)

static u64 window_start;
static bool has_data[2][NR_PERIODS]; /* by CPU and flush period */

static int mark_periods_of_chunk(void *unused, const struct chunk *chunk)
{
	u64 first = (MAX(chunk->from, window_start) - window_start) / (FLUSH_MS * NSEC_PER_MSEC);
	u64 last = (chunk->until - window_start) / (FLUSH_MS * NSEC_PER_MSEC);

	/* A chunk that spans several periods counts only for the first and the last. */
	has_data[chunk->unit->cpu][MIN(first, NR_PERIODS - 1)] = true;
	has_data[chunk->unit->cpu][MIN(last, NR_PERIODS - 1)] = true;
	return 0;
}

static int mark_periods_of_window(void *unused, const struct input_part *part)
{
	window_start = part->capture->window->from;
	for (size_t i = 0; i < part->capture->nr_streams; i++)
		part->capture->read_stream(part->capture, i, mark_periods_of_chunk, NULL,
					   &(struct totals){});
	return 0;
}

static json_t *summarize_window_of_two_busy_cpus(void)
{
	struct job *workloads[2];

	workloads[0] = start_job("taskset", "-c", "0", "busy", "split", "60000");
	workloads[1] = start_job("taskset", "-c", "1", "busy", "split", "60000");
	run_ok(CTL, "once");
	finish_job(workloads[0], SIGKILL);
	finish_job(workloads[1], SIGKILL);
	return run_json(CTL, "summary", "--json", only_file(TRACES));
}

TEST(long_window_has_trace_of_every_cpu_in_every_flush_period)
{
	json_t *summary;

	load_module(NO_TRIGGERS " sink_buffer_size=16K flush_period=500 sampling_period=3000");
	summary = summarize_window_of_two_busy_cpus();
	EXPECT_LT(10 * SINK_SIZE, json_u64(summary, "trace_bytes"));
	/* A copy of a TRBE leaves no gap. */
	if (!board_has("--trbe"))
		EXPECT_LE(NR_PERIODS - 1, summary_loss(summary, "copy_gaps"));
	EXPECT_EQ(get_stat("lost_copy"), summary_loss(summary, "copy_gaps"));
	EXPECT_EQ(get_stat("lost_wrap"), summary_loss(summary, "sink_wraps"));

	ASSERT_EQ(0, load_parts(only_file(TRACES), &(struct load_options){ .images = images_new() },
				mark_periods_of_window, NULL));
	for (int period = 0; period < NR_PERIODS; period++)
		EXPECT_TRUE(has_data[0][period] && has_data[1][period]);
}

TEST(sink_wrap_is_reported_and_the_remaining_trace_decodes)
{
	json_t *summary;

	load_module(NO_TRIGGERS " sink_buffer_size=16K flush_period=0 sampling_period=1500");
	summary = summarize_window_of_two_busy_cpus();
	/* Each CPU has a TRBE, and each half of a TRBE's buffer fills once. */
	EXPECT_EQ(board_has("--trbe") ? 4 : 1, summary_loss(summary, "sink_wraps"));
	EXPECT_EQ(0, summary_loss(summary, "bad_packets") + summary_loss(summary, "inconsistent"));
	EXPECT_LT(100000, json_u64(summary, "instructions"));
}

TEST_HARNESS_MAIN
