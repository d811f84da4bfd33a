// SPDX-License-Identifier: GPL-2.0
// board:
// slow board:
// slow board: --trbe
/* Kills and restarts the daemon while windows keep arriving. */
#include "harness.h"

/* Each launch of the workload calls counted_work() once. */
#define COUNT_LAUNCHES                                                                            \
	"SELECT sum(count) FROM ranges r JOIN functions f ON r.function_id = f.id AND r.first = " \
	"f.address WHERE name = 'counted_work'"

static struct job *start_daemon(void)
{
	return start_job(CTL, "daemon", "--idle-percent", "0", stderr_to("/dev/stderr"));
}

static u64 context_switches(pid_t pid)
{
	const char *status = argf("/proc/%d/status", pid);

	return read_field(status, "\nvoluntary_ctxt_switches:") +
	       read_field(status, "\nnonvoluntary_ctxt_switches:");
}

/*
 * A number that falls as the daemon works, and is 1 when everything is folded into one profile. A
 * trace file counts twice, so that turning it into a profile lowers the number.
 */
static u64 work_left(void)
{
	/* Polling much faster would starve the worker, which runs at idle priority. */
	g_usleep(G_USEC_PER_SEC / 4);
	return 2 * count_files(TRACES) + count_files(DATA_DIR "/output/*.data");
}

static void wait_until_folded(void)
{
	wait_until(!get_stat("bytes_queued"));
	for (u64 left; (left = work_left()) != 1;)
		wait_until(work_left() != left);
}

static void record_one_launch(void)
{
	u64 before = get_stat("windows_exec");

	run_ok(PROGRAMS "/counted-static", "work", "3");
	set_knob("enabled", "0");
	wait_until(get_stat("windows_exec") > before);
	set_knob("enabled", "1");
}

/* The slow run kills the daemon at random. The quick run kills it twice in its 20 windows. */
static bool should_kill_after(int window, GRand *rand)
{
	return is_slow_run() ? !g_rand_int_range(rand, 0, 25) : window % 7 == 6;
}

FIXTURE(daemon){};

FIXTURE_SETUP(daemon)
{
	/* The daemon is traced too, so the sink must be large enough to keep the launch's trace. */
	load_module(NO_TRIGGERS " sampling_period=600000 flush_period=0 sink_buffer_size=4M");
	run_ok(CTL, "filter", "/counted-static");
	set_knob("exec_trace_freq", "100");
}

FIXTURE_TEARDOWN(daemon)
{
}

/* The timeout is for the 500 windows of the slow run. */
TEST_F_TIMEOUT(daemon, kills_lose_and_repeat_no_window, 300)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(8);
	const int nr_windows = is_slow_run() ? 500 : 20;
	struct job *daemon = start_daemon();
	const char *report;
	json_t *summary;
	int kills = 0;
	u64 switches;

	for (int i = 0; i < nr_windows; i++) {
		record_one_launch();
		if (!should_kill_after(i, rand))
			continue;
		finish_job(daemon, kills++ % 4 ? SIGKILL : SIGTERM);
		daemon = start_daemon();
	}
	wait_until_folded();
	TH_LOG("%d windows, %d kills", nr_windows, kills);

	report = make_report();
	summary = run_json(CTL, "summary", "--json", report);
	EXPECT_EQ(nr_windows, json_u64(summary, "windows"));
	EXPECT_EQ(0, summary_loss(summary, "sink_wraps"));
	EXPECT_EQ(0, get_stat("hold_timeouts"));
	EXPECT_STREQ(argf("%d", nr_windows),
		     last_line(run_ok(CTL, "query", "--csv", report, COUNT_LAUNCHES)));

	/* With no work left, the daemon must not wake up. Its shortest timer is one second. */
	g_usleep((is_slow_run() ? 2 : 1) * G_USEC_PER_SEC);
	wait_until(strstr(read_file(argf("/proc/%d/status", daemon->pid)), "State:\tS"));
	switches = context_switches(daemon->pid);
	g_usleep((is_slow_run() ? 5 : 2) * G_USEC_PER_SEC);
	EXPECT_EQ(switches, context_switches(daemon->pid));
	EXPECT_EQ(0, finish_job(daemon, SIGTERM).status);
}

TEST_HARNESS_MAIN
