// SPDX-License-Identifier: GPL-2.0
// board:
// more board: --linux 6.1
/* Tests that a program which reads the ETR's device file cannot leave the ETR enabled for good. */
#include <fcntl.h>

#include "harness.h"

#define NR_WINDOWS 10
#define ETR_FILE "/dev/tmc_etr0"
#define ETM_REFERENCES "/sys/module/coresight_etm4x/refcnt"

static void *reopen_until(void *is_done)
{
	while (!g_atomic_int_get((int *)is_done)) {
		int fd = open(ETR_FILE, O_RDONLY | O_CLOEXEC);

		if (fd >= 0)
			close(fd);
	}
	return NULL;
}

/* Reopens the file until the first trace unit is disabled, and then activates the ETR. */
static void *reopen_and_activate(void *unused)
{
	for (bool is_traced = true; is_traced;) {
		int fd = open(ETR_FILE, O_RDONLY | O_CLOEXEC);

		is_traced = read_u64(DEVICES "/etm0/enable_source");
		if (!is_traced) {
			write_file(DEVICES "/tmc_etr0/enable_sink", "1");
			g_usleep(500000);
		}
		if (fd >= 0)
			close(fd);
	}
	return NULL;
}

/* Runs a window, and starts @reader just before it ends. Returns once the module has closed it. */
static GThread *end_window_beside(GThreadFunc reader, void *data)
{
	GThread *thread;

	set_knob("enabled", "1");
	set_knob("exec_trace_freq", "100");
	run_ok("true");
	wait_until(in_state("recording"));
	set_knob("exec_trace_freq", "0");

	thread = g_thread_new("reader", reader, data);
	g_usleep(20000);
	set_knob("enabled", "0");
	wait_until(!read_u64(ETM_REFERENCES));
	return thread;
}

TEST(sink_is_released_if_its_file_is_opened_as_a_window_ends)
{
	load_module(NO_TRIGGERS " sampling_period=600000 sink_buffer_size=64K");
	for (int i = 0; i < NR_WINDOWS; i++) {
		int is_done = false;
		GThread *reader = end_window_beside(reopen_until, &is_done);

		g_atomic_int_set(&is_done, true);
		g_thread_join(reader);
		ASSERT_STREQ("0x0", read_file(DEVICES "/tmc_etr0/mgmt/ctl"));
	}
}

TEST(sink_is_released_if_its_reader_then_activates_it)
{
	load_module(NO_TRIGGERS " sampling_period=600000 sink_buffer_size=64K");
	for (int i = 0; i < NR_WINDOWS; i++) {
		g_thread_join(end_window_beside(reopen_and_activate, NULL));
		write_file(DEVICES "/tmc_etr0/enable_sink", "0");
		ASSERT_STREQ("0x0", read_file(DEVICES "/tmc_etr0/mgmt/ctl"));
	}
}

TEST_HARNESS_MAIN
