// SPDX-License-Identifier: GPL-2.0
// board:
// slow board: --no-coresight
/* Tests "profcollectctl record", which streams a long recording to files. */
#include <sys/wait.h>

#include "harness.h"
#include "uapi/profcollect_record.h"

#define RING_LIMIT (256 << 10)
#define SINK_SIZE (256 << 10)
#define RECORD CTL, "record", "--file-write-period", "100"

FIXTURE(record)
{
	struct job *workload;
};

FIXTURE_SETUP(record)
{
	load_module(NO_TRIGGERS " ring_limit=256K sink_buffer_size=256K sample_frequency=2000");
	/* The trace of gzip compresses badly, as the trace of most real programs does. */
	self->workload =
		start_job("gzip", "-9", stdin_from("/dev/urandom"), stdout_to("/dev/null"));
}

FIXTURE_TEARDOWN(record)
{
}

static u64 heap_kib(const struct job *job)
{
	return read_field(argf("/proc/%d/status", job->pid), "RssAnon:");
}

static size_t nr_descriptors(const struct job *job)
{
	return count_files(argf("/proc/%d/fd/*", job->pid));
}

static u64 kernel_kib(void)
{
	return read_field("/proc/meminfo", "VmallocUsed:") +
	       read_field("/proc/meminfo", "SUnreclaim:");
}

/* Checks that the files decode with correct checksums, and returns their summary. */
static json_t *assert_intact(const char *files)
{
	json_t *summary = run_json(CTL, "summary", "--json", "--top", "1", files);
	const char *checksums = json_field_text(summary, "checksums");

	if (strcmp(checksums, "ok"))
		fail_case("the checksums are \"%s\", instead of \"ok\"", checksums);
	return summary;
}

TEST_F(record, rotates_files_and_uses_constant_memory)
{
	struct job *recorder = start_job(CTL, "record", "--file-write-period", "50", "-o",
					 "long.etmtrace", "--rotate", "1", "--keep", "3");
	u64 heap, kernel, descriptors, windows;
	const char *const *files;

	wait_until(get_stat("windows_record") >= 20);
	heap = heap_kib(recorder);
	kernel = kernel_kib();
	descriptors = nr_descriptors(recorder);
	wait_until(get_stat("windows_record") > 200);
	wait_until(get_stat("bytes_delivered") > 20 * RING_LIMIT);
	TH_LOG("%" PRIu64 " bytes in %" PRIu64 " files; helper %" PRIu64 " to %" PRIu64
	       " KiB, kernel %" PRIu64 " to %" PRIu64 " KiB",
	       get_stat("bytes_delivered"), get_stat("windows_record"), heap, heap_kib(recorder),
	       kernel, kernel_kib());
	EXPECT_GE(heap + 256, heap_kib(recorder));
	EXPECT_GE(kernel + 4096, kernel_kib());
	/* The first count may have been taken between closing one file and opening the next. */
	EXPECT_GE(descriptors + 1, nr_descriptors(recorder));
	/* A window that starts with the ring full has no trace, and the kept files need trace. */
	set_knob("ring_limit", "64M");
	windows = get_stat("windows_record");
	wait_until(get_stat("windows_record") >= windows + 4);
	assert_job_succeeds(recorder, SIGTERM);
	finish_job(self->workload, SIGKILL);

	EXPECT_EQ(0, get_stat("bytes_queued"));
	ASSERT_EQ(3, count_files("long.*.etmtrace"));
	files = glob_paths("long.*.etmtrace");
	/* The last window may have been too short to hold trace, so do not check it alone. */
	assert_intact(files[0]);
	assert_intact(files[1]);
	assert_intact(arg_vector(files));
}

TEST_F(record, bytes_dropped_for_a_stopped_reader_are_counted)
{
	struct job *recorder = start_job(RECORD, "-o", "-", stdout_to("paused"));
	u64 dropped, queued, windows;

	wait_until(get_stat("bytes_delivered"));
	kill(recorder->pid, SIGSTOP);
	ASSERT_EQ(recorder->pid, waitpid(recorder->pid, NULL, WUNTRACED));
	/*
	 * The reader may have been behind already. In that case one window was being dropped while
	 * the reader made room, and the next window fills that room. Each of the two windows drops
	 * at most two copies of the sink before it ends.
	 */
	dropped = get_stat("bytes_dropped") + 4 * SINK_SIZE;
	wait_until(get_stat("bytes_dropped") > dropped);
	queued = get_stat("bytes_queued");
	windows = get_stat("windows_record");
	wait_until(get_stat("bytes_dropped") > dropped + RING_LIMIT);
	EXPECT_EQ(queued, get_stat("bytes_queued"));
	EXPECT_GE(RING_LIMIT, queued);
	/* The counters change while they are read, so this can take several attempts. */
	wait_until(get_stat("bytes_produced") == get_stat("bytes_delivered") +
							 get_stat("bytes_dropped") +
							 get_stat("bytes_queued"));

	kill(recorder->pid, SIGCONT);
	wait_until(get_stat("windows_record") > windows + 3);
	assert_job_succeeds(recorder, SIGTERM);
	finish_job(self->workload, SIGKILL);
	EXPECT_EQ(get_stat("bytes_produced"),
		  get_stat("bytes_delivered") + get_stat("bytes_dropped"));
	EXPECT_EQ(get_stat("bytes_delivered") + sizeof(struct profcollect_file_header),
		  file_size("paused"));
	EXPECT_EQ(get_stat("lost_ring_full"), summary_loss(assert_intact("paused"), "ring_drops"));
	assert_contains(run_ok(CTL, "summary", "paused"), "raise ring_limit");
}

/* Detaching a probe can take a grace period, which is long enough for a real sink to wrap. */
TEST_F(record, detaches_no_probe_between_windows)
{
	struct job *recorder;

	write_file(TRACEFS "/kprobe_events", "p:detach tracepoint_probe_unregister");
	write_file(TRACEFS "/events/kprobes/detach/enable", "1");
	recorder = start_job(RECORD, "-o", "-", stdout_to("/dev/null"));
	wait_until(get_stat("windows_record") >= 3);
	EXPECT_EQ(0, read_field(TRACEFS "/kprobe_profile", " detach "));
	assert_job_succeeds(recorder, SIGTERM);
	EXPECT_LT(0, read_field(TRACEFS "/kprobe_profile", " detach "));
	write_file(TRACEFS "/events/kprobes/detach/enable", "0");
	write_file(TRACEFS "/kprobe_events", "-:detach");
}

TEST_F(record, killing_the_recorder_stops_recording_and_loses_no_window)
{
	const char *knobs = run_ok(CTL, "config");
	struct job *recorder = start_job(RECORD, "-f", "500", "-o", "killed");
	u64 windows;

	wait_until(get_stat("windows_record") > 3 && get_stat("bytes_delivered"));
	/* Pause the workload meanwhile, because all of its trace has to be decoded below. */
	kill(self->workload->pid, SIGSTOP);
	assert_refused("until 'record'", CTL, "once");
	kill(self->workload->pid, SIGCONT);
	windows = get_stat("windows_record");
	wait_until(get_stat("windows_record") > windows);
	finish_job(recorder, SIGKILL);
	finish_job(self->workload, SIGKILL);
	EXPECT_FALSE(in_state("recording"));
	EXPECT_STREQ(knobs, run_ok(CTL, "config"));
	run_ok(CTL, "drain");
	/* Windows that were written, but not yet acknowledged, are in both places. */
	EXPECT_LE(get_stat("windows_record"),
		  json_u64(run_json(CTL, "summary", "--json", "killed", matches(TRACES)),
			   "windows"));
}

TEST_F(record, stops_at_the_size_limit_and_at_a_full_disk)
{
	json_t *summary;

	assert_contains(
		run_ok(CTL, "record", "-c", "-", "-o", "capped",
		       stdin_text("max_file_size_bytes: 200000 file_write_period_ms: 100\n")),
		"stopped at the limit");
	EXPECT_GE(200000, file_size("capped"));
	assert_intact("capped");

	mount_tmpfs("small", "300k");
	assert_refused("small/full: No space left", RECORD, "-o", "small/full");
	summary = run_json(CTL, "summary", "--json", "small/full");
	EXPECT_LT(0, summary_loss(summary, "truncated") + summary_loss(summary, "damaged_records"));
}

TEST_F(record, background_recording_leaves_older_windows_in_the_data_directory)
{
	set_knob("sampling_period", "10");
	set_knob("collection_interval", "1");
	wait_until(get_stat("windows_periodic"));
	set_knob("collection_interval", "0");
	assert_contains(run_ok(RECORD, "--background", "--duration", argf("%ds", scale_duration(3)),
			       "-o", "background"),
			"To stop it: kill ");
	EXPECT_TRUE(in_state("recording"));
	wait_until(!in_state("recording"));
	wait_until(run("pgrep", "-r", "R,S,D", CTL).status == 1);
	finish_job(self->workload, SIGKILL);
	EXPECT_EQ(get_stat("windows_record"), json_u64(assert_intact("background"), "windows"));
	EXPECT_EQ(get_stat("windows_periodic"), count_files(TRACES));
}

TEST_HARNESS_MAIN
