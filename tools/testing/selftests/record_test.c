// SPDX-License-Identifier: GPL-2.0
// board:
// slow board: --no-coresight
// slow board: --trbe
/* Tests "profcollectctl record", which streams a long recording to files. */
#include <fcntl.h>
#include <sys/wait.h>

#include "board_options.h"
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
	self->workload = start_gzip();
}

FIXTURE_TEARDOWN(record)
{
}

/* On the debug kernel, opening a file takes longer than the time between two drops. */
static u64 bytes_produced_and_not_dropped(void)
{
	int produced = open(KNOBS "/stats/bytes_produced", O_RDONLY);
	int dropped = open(KNOBS "/stats/bytes_dropped", O_RDONLY);
	char texts[2][32] = {};

	if (read(produced, texts[0], sizeof(texts[0]) - 1) < 0 ||
	    read(dropped, texts[1], sizeof(texts[1]) - 1) < 0)
		fail_case("cannot read the counters");
	close(produced);
	close(dropped);
	return strtoull(texts[0], NULL, 10) - strtoull(texts[1], NULL, 10);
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
	wait_until(bytes_produced_and_not_dropped() ==
		   get_stat("bytes_delivered") + get_stat("bytes_queued"));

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
	assert_contains(run_ok(RECORD, "--background", "--duration", argf("%ds", scale_timeout(3)),
			       "-o", "background"),
			"To stop it: kill ");
	EXPECT_TRUE(in_state("recording"));
	wait_until(get_stat("windows_record"));
	finish_job(self->workload, SIGKILL);
	wait_until(!in_state("recording"));
	wait_until(run("pgrep", "-r", "R,S,D", CTL).status == 1);
	EXPECT_EQ(get_stat("windows_record"), json_u64(assert_intact("background"), "windows"));
	EXPECT_EQ(get_stat("windows_periodic"), count_files(TRACES));
}

static void wait_for_two_windows(void)
{
	u64 before = get_stat("windows_record");

	wait_until(get_stat("windows_record") >= before + 2);
}

TEST_F(record, follows_a_cpu_that_goes_offline_and_comes_back)
{
	struct job *recorder = start_job(RECORD, "-o", "trace");
	const char *dump;

	set_knob("ring_limit", "64M");
	/* A copy takes longer than this, so the worker always has another to make. */
	set_knob("flush_period", "1");
	wait_for_two_windows();
	wait_until(!try_write(CPU1_ONLINE, "0"));
	set_knob("flush_period", "100");
	wait_for_two_windows();
	wait_until(!try_write(CPU1_ONLINE, "1"));
	wait_for_two_windows();
	assert_job_succeeds(recorder, SIGINT);
	assert_intact("trace");
	if (!board_has_coresight())
		return;
	dump = run_ok(CTL, "inject", "--dump", "trace");
	EXPECT_LT(count_occurrences(dump, " cpu=1 sink="), count_occurrences(dump, " cpu=0 sink="));
	assert_contains(g_strrstr(dump, " cpu=0 sink="), " cpu=1 sink=");
}

TEST_F(record, samples_only_the_command_and_succeeds_however_it_ends)
{
	struct outcome outcome;

	/* On the board, a recording's first 200 ms can pass without a sample. */
	run_ok(RECORD, "--provider", "sampling", "-o", "-", stdout_to("piped"), "--", "sh", "-c",
	       "echo noise; exec busy split 1000");
	assert_intact("piped");
	EXPECT_STREQ("busy", last_line(run_ok(CTL, "query", "--csv", "piped",
					      "SELECT group_concat(DISTINCT name) FROM threads "
					      "WHERE name != 'sh'")));

	outcome = run(RECORD, "--provider", "sampling", "-o", "failed", "--", "false");
	EXPECT_EQ(0, outcome.status);
	EXPECT_STREQ("", outcome.out);
	assert_contains(outcome.err, "false ended with status 1");
	assert_refused("cannot run no-such-program", RECORD, "-o", "none", "--", "no-such-program");
	assert_refused("No such process", RECORD, "-o", "none", "-p", "4194305");
	EXPECT_FALSE(file_exists("none"));
}

TEST_F(record, ends_on_sigterm_while_its_pipe_is_full)
{
	struct job *recorder;
	int reader;

	run_ok("mkfifo", "pipe");
	reader = open("pipe", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	ASSERT_LT(0, fcntl(reader, F_SETPIPE_SZ, 1));
	recorder = start_job(RECORD, "-o", "pipe");
	wait_until(strstr(read_file(argf("/proc/%d/wchan", recorder->pid)), "pipe_write"));
	check_refused(finish_job(recorder, SIGTERM), "pipe is not being read", __FILE__, __LINE__);
	EXPECT_FALSE(in_state("recording"));
}

TEST_HARNESS_MAIN
