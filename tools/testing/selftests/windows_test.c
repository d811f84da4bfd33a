// SPDX-License-Identifier: GPL-2.0
/* When windows are recorded, what they hold, and that each is drained exactly once. */
#include <glob.h>

#include "../unit/killer.h"
#include "load/load.h"
#include "harness.h"
#include "store/drain.h"
#include "support.h"

static u64 windows_in(const json_t *summary, const char *trigger)
{
	return json_u64(json_object_get(summary, "windows_by_trigger"), trigger);
}

static bool holds_launches(void)
{
	json_t *hold = json_object_get(shell_json(CTL "status --json"), "exec_hold");

	if (!json_is_boolean(hold))
		give_up("the status does not say whether launches are held");
	return json_is_true(hold);
}

TEST(windows_accumulate_and_a_report_holds_them_all)
{
	json_t *summary;
	int run_ms;

	load_module(QUIET);
	/* A launch that cannot be held must still be running when tracing starts. */
	run_ms = holds_launches() ? lengthened(20) : 500;
	set_knob("sampling_period", g_strdup_printf("%d", lengthened(100)));
	shell_ok(CTL "filter /busy");
	set_knob("exec_trace_freq", "100");
	shell_ok("busy split %d", run_ms);
	wait_until(get_stat("windows_exec") == 1);
	set_knob("exec_trace_freq", "0");
	set_knob("applaunch_trace_freq", "100");
	shell_ok("busy launch %d", run_ms);
	wait_until(get_stat("windows_applaunch") == 1);
	set_knob("collection_interval", "1");
	wait_until(get_stat("windows_periodic") >= 2);
	set_knob("enabled", "0");
	wait_until(!in_state("recording"));
	ASSERT_EQ(0, get_stat("bytes_delivered"));

	summary = shell_json(CTL "summary --json $(" CTL "report | tail -n 1)");
	EXPECT_EQ(1, windows_in(summary, "exec"));
	EXPECT_EQ(1, windows_in(summary, "applaunch"));
	EXPECT_EQ(get_stat("windows_periodic"), windows_in(summary, "periodic"));
	EXPECT_LT(100000, json_u64(summary, "instructions"));
	EXPECT_EQ(0, get_stat("bytes_queued"));
}

TEST(zero_means_never_and_the_cooldown_holds)
{
	load_module(QUIET " sampling_period=10");
	shell_ok("for i in $(seq 15); do busy launch 1; done; sleep 1.2");
	EXPECT_EQ(0, get_stat("bytes_produced"));

	set_knob("trigger_cooldown", "600");
	set_knob("exec_trace_freq", "100");
	shell_ok("/bin/true");
	wait_until(get_stat("windows_exec") == 1);
	shell_ok("/bin/true; /bin/true");
	EXPECT_EQ(1, get_stat("windows_exec"));
	EXPECT_LE(2, get_stat("skipped_cooldown"));
}

TEST(at_the_limit_new_trace_is_skipped_and_counted)
{
	json_t *summary;
	u64 queued;

	load_module(QUIET " ring_limit=64K sampling_period=60000 exec_trace_freq=100");
	wait_until(shell_ok("ls -lR /usr/lib | gzip | wc") && get_stat("skipped_limit"));
	queued = get_stat("bytes_queued");
	shell_ok("/bin/true");
	EXPECT_TRUE(in_state("full"));
	EXPECT_EQ(queued, get_stat("bytes_queued"));
	EXPECT_GE(64 << 10, queued);

	set_knob("exec_trace_freq", "0");
	summary = shell_json(CTL "drain > /dev/null && " CTL "summary --json " TRACES);
	EXPECT_LT(0, json_u64(summary, "instructions"));
	EXPECT_EQ(get_stat("lost_ring_full"), lost(summary, "ring_drops"));
	EXPECT_LT(0, lost(summary, "ring_drops"));
	EXPECT_TRUE(in_state("ready"));
}

#define FLUSH_MS 500
#define NR_PERIODS 6
#define SINK_SIZE (16 << 10)

static u64 window_start;
static bool has_data[2][NR_PERIODS];

static int note_chunk(void *unused, const struct chunk *chunk)
{
	u64 first = (MAX(chunk->from, window_start) - window_start) / (FLUSH_MS * NSEC_PER_MSEC);
	u64 last = (chunk->until - window_start) / (FLUSH_MS * NSEC_PER_MSEC);

	/* A chunk that spans periods counts for those at its ends only. */
	has_data[chunk->unit->cpu][MIN(first, NR_PERIODS - 1)] = true;
	has_data[chunk->unit->cpu][MIN(last, NR_PERIODS - 1)] = true;
	return 0;
}

static int note_chunks(void *unused, const struct input_part *part)
{
	window_start = part->capture->window->from;
	for (size_t i = 0; i < part->capture->nr_streams; i++)
		part->capture->read_stream(part->capture, i, note_chunk, NULL, &(struct totals){});
	return 0;
}

TEST(a_long_window_has_every_cpu_in_every_period)
{
	json_t *summary;

	load_module(QUIET " sink_buffer_size=16K flush_period=500 sampling_period=3000");
	start("taskset -c 0 busy split 60000");
	start("taskset -c 1 busy split 60000");
	summary = shell_json(CTL "once > /dev/null && cp " TRACES " window && " CTL
				 "summary --json window");
	EXPECT_LT(10 * SINK_SIZE, json_u64(summary, "trace_bytes"));
	EXPECT_LE(NR_PERIODS - 1, lost(summary, "copy_gaps"));
	EXPECT_EQ(get_stat("lost_copy"), lost(summary, "copy_gaps"));
	EXPECT_EQ(get_stat("lost_wrap"), lost(summary, "sink_wraps"));

	ASSERT_EQ(0, load_parts("window", &(struct load_options){ .images = images_new() },
				note_chunks, NULL));
	for (int period = 0; period < NR_PERIODS; period++)
		EXPECT_TRUE(has_data[0][period] && has_data[1][period]);
}

TEST(a_wrap_is_reported_and_the_rest_decodes)
{
	json_t *summary;

	load_module(QUIET " sink_buffer_size=16K flush_period=0 sampling_period=1500");
	start("busy split 60000");
	summary = shell_json(CTL "once > /dev/null && " CTL "summary --json " TRACES);
	EXPECT_EQ(1, lost(summary, "sink_wraps"));
	EXPECT_EQ(0, lost(summary, "bad_packets") + lost(summary, "inconsistent"));
	EXPECT_LT(100000, json_u64(summary, "instructions"));
}

static void add_window(void)
{
	u64 before = get_stat("windows_exec");

	set_knob("exec_trace_freq", "100");
	shell_ok("true");
	set_knob("exec_trace_freq", "0");
	wait_until(get_stat("windows_exec") > before);
}

static void drain_in_process(const void *unused)
{
	struct store *store;
	struct drain drain;

	if (store_open(NULL, &store) || drain_begin(&drain, store) || drain_run(&drain))
		give_up("cannot drain");
	drain_end(&drain);
	store_close(store);
}

/* A drain makes a call for each file that is there, and the test would never catch up. */
static void set_traces_aside(void)
{
	static unsigned int count;
	glob_t found;

	if (glob(TRACES, 0, NULL, &found))
		give_up("the window was not stored");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		g_autofree char *name = g_strdup_printf(DATA_DIR "/%u.aside", count++);

		if (rename(found.gl_pathv[i], name))
			give_up("%s: %s", name, g_strerror(errno));
	}
	globfree(&found);
}

TEST(killing_a_drain_at_any_call_loses_and_repeats_nothing)
{
	unsigned int call = 0;
	bool killed;

	load_module(QUIET " sampling_period=1 sink_buffer_size=64K");
	drain_in_process(NULL);
	do {
		add_window();
		killed = run_killed_at(drain_in_process, NULL, call++, KILL_ALL);
		drain_in_process(NULL);
		set_traces_aside();
	} while (killed);
	TH_LOG("killed at each of %u calls, over %" PRIu64 " windows", call - 1,
	       get_stat("windows_exec"));
	EXPECT_LT(50, call);
	EXPECT_EQ(0, get_stat("bytes_queued"));
	EXPECT_EQ(get_stat("bytes_produced") +
			  get_stat("windows_exec") * sizeof(struct profcollect_file_header),
		  shell_u64("cat " DATA_DIR "/*.aside | wc -c"));
	EXPECT_EQ(get_stat("windows_exec"),
		  shell_u64("md5sum " DATA_DIR "/*.aside | cut -c -32 | sort -u | wc -l"));
}

TEST_HARNESS_MAIN
