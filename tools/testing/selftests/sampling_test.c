// SPDX-License-Identifier: GPL-2.0
// board:
// board: --no-coresight --no-pmu
// more board: --arch x86_64
// slow board: --no-pmu
// slow board: --no-coresight
/* Tests the sampling of call stacks, on boards with and without CoreSight and a PMU. */
#include "board_options.h"
#include "harness.h"
#include "sampled_stacks.h"

#define LONG_NAME "com.example.a-long-name.busy"

TEST(list_shows_only_events_that_can_be_recorded)
{
	g_autofree char *expected = g_strconcat(board_has_pmu() ? "cpu-cycles\n" : "",
						"cpu-clock\n",
						board_has_coresight() ? "cs-etm\n" : "", NULL);
	struct outcome outcome;

	load_module(NO_TRIGGERS);
	outcome = run(CTL, "list");
	EXPECT_STREQ(expected, outcome.out);
	EXPECT_EQ(!board_has_coresight(), !!strstr(outcome.err, "cs-etm cannot be recorded: no-d"));
	EXPECT_EQ(!board_has_pmu(), !!strstr(outcome.err, "cpu-cycles cannot be recorded"));
	EXPECT_STREQ("cpu-clock\n", run_ok(CTL, "list", "sw"));
}

TEST(samples_are_proportional_to_cpu_time)
{
	struct named_stacks *named;
	struct outcome outcome;
	u64 major, minor;

	load_module(NO_TRIGGERS);
	outcome = run(CTL, "profile", "-f", "1000", "-o", "split", "--", "busy", "split",
		      argf("%d", scale_duration(2500)));
	assert_contains(outcome.err, board_has_pmu() ? "cpu-cycles" : "cpu-clock");
	EXPECT_EQ(0, outcome.status);
	EXPECT_STREQ(only_file("split/*.pb.gz"), only_file("split/busy.*.pb.gz"));
	EXPECT_TRUE(file_exists("split/profile.html"));
	named = read_stacks("split/raw.etmtrace");
	major = samples_matching(named, "busy;*;main;split;major;spin;");
	minor = samples_matching(named, "busy;*;main;split;minor;spin;");
	/* On the debug kernel, a quarter of the time in spin() goes to handling interrupts. */
	if (has_debug_kernel()) {
		major += samples_matching(named, "busy;*;main;split;major;spin;el0t_64_irq;*");
		minor += samples_matching(named, "busy;*;main;split;minor;spin;el0t_64_irq;*");
	}
	TH_LOG("%" PRIu64 " in major, %" PRIu64 " in minor", major, minor);
	ASSERT_LT(samples_matching(named, "busy;*") * 2 / 3, major + minor);
	EXPECT_LE(65 * (major + minor), 100 * major);
	EXPECT_GE(75 * (major + minor), 100 * major);
	/* The workload's clock() makes a system call, so kernel frames follow user frames. */
	EXPECT_LT(0, samples_matching(named, "*;main;*_sys_*;"));
}

TEST(late_process_with_a_long_name_has_complete_deep_stacks)
{
	struct named_stacks *named;
	struct job *profiler;

	load_module(NO_TRIGGERS);
	profiler = start_job(CTL, "profile", "-n", LONG_NAME ",absent", "-o", "deep");
	wait_until(in_state("recording"));
	copy_file(PROGRAMS "/busy", LONG_NAME);
	run_ok("./" LONG_NAME, "deep", argf("%d", scale_duration(1000)));
	assert_contains(assert_job_succeeds(profiler, SIGINT).err, "'absent' matched no process");
	EXPECT_EQ(1, count_files("deep/" LONG_NAME ".*.pb.gz"));
	named = read_stacks("deep/raw.etmtrace");
	EXPECT_LT(20, samples_matching(named, "*;descend;split;*"));
	EXPECT_EQ(samples_matching(named, "*;descend;split;*"),
		  samples_matching(named, "*;main;descend;*;split;*"));
}

TEST(default_settings_fall_back_to_sampling)
{
	struct job *workload;
	const char *report;

	if (board_has_coresight())
		SKIP(return, "this board has CoreSight");
	run_ok("insmod", module_path());
	assert_contains(run_ok(CTL, "status"), board_has_pmu() ?
						       "fell back to sampling cpu-cycles" :
						       "fell back to sampling cpu-clock");
	workload = start_job("busy", "split", "60000");
	run_ok(CTL, "once");
	finish_job(workload, SIGKILL);
	report = make_report();
	EXPECT_LT(10, samples_matching(read_stacks(report), "busy;*;main;split;*"));
	assert_contains(run_ok(CTL, "inject", "-i", report, "--binary", "/busy", "--output", "llvm",
			       "-o", "-"),
			"spin:");
}

TEST_HARNESS_MAIN
