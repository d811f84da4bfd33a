// SPDX-License-Identifier: GPL-2.0
// more board:
// slow board: --append lockdown=integrity
/* Tests what Android and Secure Boot need. */
#include "board_options.h"
#include "harness.h"

#define ON_ANDROID "env", "ANDROID_DATA=/data", CTL
#define ANDROID_DIR "/data/misc/profcollect"
#define AOSP_DIR "/data/misc/profcollectd"

TEST(android_data_of_the_first_release_moves_and_aosps_stays)
{
	if (board_has("--append"))
		SKIP(return, "the module cannot be loaded");
	load_module(NO_TRIGGERS " sampling_period=20");
	run_ok("rm", "-rf", "/data");
	run_ok("mkdir", "-p", AOSP_DIR "/trace", ANDROID_DIR);
	assert_contains(run_ok(ON_ANDROID, "status"), ANDROID_DIR "\n");
	EXPECT_TRUE(file_exists(AOSP_DIR "/trace"));

	run_ok(CTL, "once", "--data-dir", AOSP_DIR);
	run_ok(CTL, "filter", "--data-dir", AOSP_DIR, "/kept");
	run_ok(CTL, "filter", "--clear");
	run_ok(ON_ANDROID, "filter", "--restore");
	EXPECT_STREQ("/kept", json_field_text(run_json(CTL, "status", "--json"), "filter"));
	EXPECT_EQ(1, count_files(ANDROID_DIR "/trace/*.etmtrace"));
	EXPECT_FALSE(file_exists(AOSP_DIR));
}

TEST(doctor_explains_lockdown)
{
	run("mount", "-t", "securityfs", "none", "/sys/kernel/security");
	EXPECT_EQ(board_has("--append"), !!strstr(run(CTL, "doctor").out, "only signed modules"));
	EXPECT_EQ(board_has("--append"), !!run("modprobe", "profcollect").status);
}

TEST_HARNESS_MAIN
