// SPDX-License-Identifier: GPL-2.0
// board:
// more board: --linux 6.1
/* Tests that a program which reads the ETR's device file cannot leave the ETR enabled for good. */
#include <fcntl.h>

#include "harness.h"

#define NR_WINDOWS 10

static void *reopen_until(void *is_done)
{
	while (!g_atomic_int_get((int *)is_done)) {
		int fd = open("/dev/tmc_etr0", O_RDONLY | O_CLOEXEC);

		if (fd >= 0)
			close(fd);
	}
	return NULL;
}

TEST(sink_is_released_if_its_file_is_opened_as_a_window_ends)
{
	load_module(NO_TRIGGERS " sampling_period=600000 sink_buffer_size=64K");
	for (int i = 0; i < NR_WINDOWS; i++) {
		int is_done = false;
		GThread *reader;

		set_knob("enabled", "1");
		set_knob("exec_trace_freq", "100");
		run_ok("true");
		wait_until(in_state("recording"));
		set_knob("exec_trace_freq", "0");

		reader = g_thread_new("reader", reopen_until, &is_done);
		g_usleep(20000);
		set_knob("enabled", "0");
		wait_until(!read_u64("/sys/module/coresight_etm4x/refcnt"));
		g_atomic_int_set(&is_done, true);
		g_thread_join(reader);
		ASSERT_STREQ("0x0", read_file(DEVICES "/tmc_etr0/mgmt/ctl"));
	}
}

TEST_HARNESS_MAIN
