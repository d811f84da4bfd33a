// SPDX-License-Identifier: GPL-2.0
// board:
// slow board: --trbe
/* Tests that a command works beside another, or says why it waits, and always ends on SIGTERM. */
#include <fcntl.h>
#include <sys/file.h>

#include "harness.h"

static void wait_for_message(const struct job *job, const char *message)
{
	wait_until(strstr(read_file(argf("/proc/self/fd/%d", job->err_fd)), message));
}

TEST(commands_work_while_once_waits_for_its_window)
{
	struct job *once, *second, *daemon;

	load_module(NO_TRIGGERS " provider=sampling sampling_period=600000");
	once = start_job(CTL, "once", "--data-dir", "own");
	wait_until(in_state("recording"));
	daemon = start_job(CTL, "daemon");
	second = start_job(CTL, "once", "--data-dir", "own");
	run_ok(CTL, "process", "--data-dir", "own");
	run_ok(CTL, "reset", "--data-dir", "own");
	assert_contains(run_ok(CTL, "drain"), "The ring is empty");
	wait_for_message(second, "waiting for another profcollectctl");

	set_knob("sampling_period", "10");
	assert_job_succeeds(once, 0);
	assert_job_succeeds(second, 0);
	assert_job_succeeds(daemon, SIGTERM);
	EXPECT_EQ(2, count_files("own/trace/*.etmtrace"));
}

TEST(commands_behind_a_held_lock_say_so_and_end_on_sigterm)
{
	struct job *daemon, *process;

	load_module(NO_TRIGGERS);
	run_ok(CTL, "drain");
	ASSERT_EQ(0, flock(open(DATA_DIR "/state/lock", O_RDONLY | O_CLOEXEC), LOCK_EX));
	daemon = start_job(CTL, "daemon");
	process = start_job(CTL, "process");
	wait_for_message(daemon, "state/lock");
	wait_for_message(process, "state/lock");
	EXPECT_EQ(128 + SIGTERM, finish_job(process, SIGTERM).status);
	assert_job_succeeds(daemon, SIGTERM);
}

TEST_HARNESS_MAIN
