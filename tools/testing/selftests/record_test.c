// SPDX-License-Identifier: GPL-2.0
// board:
// slow board: --no-coresight
/* Long recordings. */
#include <sys/wait.h>

#include "harness.h"
#include "support.h"

#define RING_LIMIT (256 << 10)
#define SINK_SIZE (256 << 10)
#define TRACING "/sys/kernel/tracing"
#define RECORD CTL "record --file-write-period 100 "

FIXTURE(record){};

FIXTURE_SETUP(record)
{
	load_module(QUIET " ring_limit=256K sink_buffer_size=256K sample_frequency=2000");
	/* Its trace compresses badly, as that of real programs does. */
	start("gzip -9 < /dev/urandom > /dev/null");
}

FIXTURE_TEARDOWN(record)
{
}

static u64 proc_value(const char *path, const char *key)
{
	g_autofree char *text = NULL;

	if (!g_file_get_contents(path, &text, NULL, NULL) || !strstr(text, key))
		give_up("no %s in %s", key, path);
	return g_ascii_strtoull(strstr(text, key) + strlen(key), NULL, 10);
}

static u64 heap_kib(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);

	return proc_value(path, "RssAnon:");
}

static u64 kernel_kib(void)
{
	return proc_value("/proc/meminfo", "VmallocUsed:") +
	       proc_value("/proc/meminfo", "SUnreclaim:");
}

static json_t *expect_whole(const char *file)
{
	json_t *summary = shell_json(CTL "summary --json --top 1 %s", file);

	expect_contains(json_string_value(json_object_get(summary, "checksums")), "ok");
	return summary;
}

TEST_F(record, outgrows_the_ring_and_rotates_in_flat_memory)
{
	pid_t recorder = start(RECORD "-o long.etmtrace --rotate 1 --keep 3 > /dev/null");
	u64 heap, kernel, descriptors, windows;

	wait_until(get_stat("windows_record") >= 20);
	heap = heap_kib(recorder);
	kernel = kernel_kib();
	descriptors = shell_u64("ls /proc/%d/fd | wc -l", recorder);
	wait_until(get_stat("windows_record") > 200);
	wait_until(get_stat("bytes_delivered") > 20 * RING_LIMIT);
	TH_LOG("%" PRIu64 " bytes in %" PRIu64 " files; helper %" PRIu64 " to %" PRIu64
	       " KiB, kernel %" PRIu64 " to %" PRIu64 " KiB",
	       get_stat("bytes_delivered"), get_stat("windows_record"), heap, heap_kib(recorder),
	       kernel, kernel_kib());
	EXPECT_GE(heap + 256, heap_kib(recorder));
	EXPECT_GE(kernel + 4096, kernel_kib());
	/* One file may just have been closed. */
	EXPECT_GE(descriptors + 1, shell_u64("ls /proc/%d/fd | wc -l", recorder));
	/* A window that meets a full ring holds only its loss, and the last few must hold trace. */
	set_knob("ring_limit", "64M");
	windows = get_stat("windows_record");
	wait_until(get_stat("windows_record") >= windows + 4);
	ASSERT_EQ(0, finish(recorder, SIGTERM));

	EXPECT_EQ(0, get_stat("bytes_queued"));
	EXPECT_EQ(3, shell_u64("ls long.*.etmtrace | wc -l"));
	/* The last may have been too short to hold anything. */
	expect_whole("$(ls long.*.etmtrace | sed -n 1p)");
	expect_whole("$(ls long.*.etmtrace | sed -n 2p)");
	expect_whole("long.*.etmtrace");
}

TEST_F(record, a_paused_reader_costs_counted_bytes)
{
	pid_t recorder = start(RECORD "-o - > paused 2> /dev/null");
	u64 dropped, queued, windows;

	wait_until(get_stat("bytes_delivered"));
	kill(recorder, SIGSTOP);
	ASSERT_EQ(recorder, waitpid(recorder, NULL, WUNTRACED));
	/*
	 * It may have been behind already. Then one window was being dropped as it made room, and
	 * another will fill that room. Each drops at most two copies of the sink before it ends.
	 */
	dropped = get_stat("bytes_dropped") + 4 * SINK_SIZE;
	wait_until(get_stat("bytes_dropped") > dropped);
	queued = get_stat("bytes_queued");
	windows = get_stat("windows_record");
	wait_until(get_stat("bytes_dropped") > dropped + RING_LIMIT);
	EXPECT_EQ(queued, get_stat("bytes_queued"));
	EXPECT_GE(RING_LIMIT, queued);
	/* The counters are read one at a time, while the window runs on. */
	wait_until(get_stat("bytes_produced") == get_stat("bytes_delivered") +
							 get_stat("bytes_dropped") +
							 get_stat("bytes_queued"));

	kill(recorder, SIGCONT);
	wait_until(get_stat("windows_record") > windows + 3);
	ASSERT_EQ(0, finish(recorder, SIGTERM));
	EXPECT_EQ(get_stat("bytes_produced"),
		  get_stat("bytes_delivered") + get_stat("bytes_dropped"));
	EXPECT_EQ(get_stat("bytes_delivered") + 16, shell_u64("wc -c < paused"));
	EXPECT_EQ(get_stat("lost_ring_full"), lost(expect_whole("paused"), "ring_drops"));
	expect_contains(shell_ok(CTL "summary paused"), "raise ring_limit");
}

/* Detaching a probe can take a grace period, which is long enough for a real sink to wrap. */
TEST_F(record, detaches_no_probe_between_windows)
{
	const char *hits = "grep -w detach " TRACING
			   "/kprobe_profile | tr -s ' ' | cut -d ' ' -f 3";
	pid_t recorder;

	shell_ok("cd " TRACING " && echo p:detach tracepoint_probe_unregister > kprobe_events && "
		 "echo 1 > events/kprobes/detach/enable");
	recorder = start(RECORD "-o - > /dev/null 2>&1");
	wait_until(get_stat("windows_record") >= 3);
	EXPECT_EQ(0, shell_u64("%s", hits));
	EXPECT_EQ(0, finish(recorder, SIGTERM));
	EXPECT_LT(0, shell_u64("%s", hits));
	shell_ok("cd " TRACING " && echo 0 > events/kprobes/detach/enable && echo > kprobe_events");
}

TEST_F(record, death_stops_it_and_loses_nothing)
{
	g_autofree char *knobs = g_strdup(shell_ok(CTL "config"));
	pid_t recorder = start(RECORD "-f 500 -o killed > /dev/null");

	wait_until(get_stat("windows_record") > 3 && get_stat("bytes_delivered"));
	expect_contains(shell(CTL "once").err, "until 'record'");
	finish(recorder, SIGKILL);
	EXPECT_FALSE(in_state("recording"));
	EXPECT_STREQ(knobs, shell_ok(CTL "config"));
	shell_ok(CTL "drain");
	EXPECT_LE(get_stat("windows_record"),
		  json_u64(shell_json(CTL "summary --json killed " TRACES), "windows"));
}

TEST_F(record, stops_at_the_cap_and_at_a_full_disk)
{
	struct outcome outcome;

	expect_contains(
		shell_ok("echo 'max_file_size_bytes: 200000 file_write_period_ms: 100' | " CTL
			 "record -c - -o capped"),
		"stopped at the limit");
	EXPECT_GE(200000, shell_u64("wc -c < capped"));
	expect_whole("capped");

	shell_ok("mkdir small && mount -t tmpfs -o size=300k none small");
	outcome = shell(RECORD
			"-o small/full; status=$?; cp small/full .; umount small; exit $status");
	EXPECT_EQ(1, outcome.status);
	expect_contains(outcome.err, "small/full: No space left");
	EXPECT_LT(0, lost(shell_json(CTL "summary --json full"), "truncated") +
			     lost(shell_json(CTL "summary --json full"), "damaged_records"));
}

TEST_F(record, in_the_background_after_older_windows)
{
	set_knob("sampling_period", "10");
	set_knob("collection_interval", "1");
	wait_until(get_stat("windows_periodic"));
	set_knob("collection_interval", "0");
	expect_contains(shell_ok(RECORD "--background --duration %ds -o background", lengthened(3)),
			"To stop it: kill ");
	EXPECT_TRUE(in_state("recording"));
	wait_until(shell("pgrep profcollectctl -r R,S,D").status);
	EXPECT_EQ(get_stat("windows_record"), json_u64(expect_whole("background"), "windows"));
	EXPECT_EQ(get_stat("windows_periodic"), shell_u64("ls " TRACES " | wc -l"));
}

TEST_HARNESS_MAIN
