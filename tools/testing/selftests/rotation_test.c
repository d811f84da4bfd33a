// SPDX-License-Identifier: GPL-2.0
// more board:
// slow board: --no-coresight
// slow board: --trbe
/* Records 200 windows, many times the size of the ring, and checks the files and the memory use. */
#include <sys/socket.h>

#include "harness.h"

#define RING_LIMIT (256 << 10)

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

/* KASAN holds back freed memory, up to a 32nd of all memory. Until then that looks like a leak. */
static void fill_quarantine(void)
{
	static char message[7000];
	u64 size = read_field("/proc/meminfo", "MemTotal:") * 1024 / 32;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_DGRAM, 0, ends))
		fail_case("cannot create sockets: %m");
	for (u64 freed = 0; freed < size; freed += sizeof(message))
		if (write(ends[0], message, sizeof(message)) < 0 ||
		    read(ends[1], message, sizeof(message)) < 0)
			fail_case("cannot pass a message: %m");
	close(ends[0]);
	close(ends[1]);
}

TEST(recording_rotates_files_and_uses_constant_memory)
{
	u64 heap, kernel, descriptors, windows;
	const char *const *files;
	struct job *workload, *recorder;

	if (has_debug_kernel())
		fill_quarantine();
	load_module(NO_TRIGGERS " ring_limit=256K sink_buffer_size=256K sample_frequency=2000");
	workload = start_gzip();
	recorder = start_job(CTL, "record", "--file-write-period", "100", "-o", "long.etmtrace",
			     "--rotate", "1", "--keep", "3");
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
	finish_job(workload, SIGKILL);

	EXPECT_EQ(0, get_stat("bytes_queued"));
	ASSERT_EQ(3, count_files("long.*.etmtrace"));
	files = glob_paths("long.*.etmtrace");
	/* The last window may have been too short to hold trace, so do not check it alone. */
	assert_intact(files[0]);
	assert_intact(files[1]);
	assert_intact(arg_vector(files));
}

TEST_HARNESS_MAIN
