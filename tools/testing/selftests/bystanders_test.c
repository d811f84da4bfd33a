// SPDX-License-Identifier: GPL-2.0
// board:
// slow board: --trbe
/* Checks that a window does not change how programs behave, and that they cannot abuse it. */
#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "code_counts.h"
#include "harness.h"
#include "load/load.h"

#define NOBODY 65534
#define CUTS_PER_PERIOD 64
#define CUT_PERIOD (10 * G_USEC_PER_SEC)

static void start_long_window(const char *parameters)
{
	load_module(argf(NO_TRIGGERS " sampling_period=600000 flush_period=0 %s", parameters));
	set_knob("exec_trace_freq", "100");
	run_ok("true");
	wait_until(in_state("recording"));
}

/* Runs @function in a child, which must succeed. */
static void in_child(bool (*function)(void))
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(!function());
	if (waitpid(child, &status, 0) != child || status)
		fail_case("the child failed");
}

/* Takes each kind of lock that lasts as long as the open file. */
static bool lock_program(int fd)
{
	return !flock(fd, LOCK_EX | LOCK_NB) &&
	       !fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }) &&
	       !fcntl(fd, F_SETLEASE, F_WRLCK);
}

static bool lock_and_map_program(void)
{
	int fd = open("mount/program", O_RDWR);

	return lock_program(fd) &&
	       mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0) != MAP_FAILED;
}

TEST(exited_process_keeps_no_lock_and_no_mount)
{
	int fd;

	mount_tmpfs("mount", "1m");
	copy_file(PROGRAMS "/counted", "mount/program");
	start_long_window("");
	in_child(lock_and_map_program);

	fd = open("mount/program", O_RDWR | O_NONBLOCK);
	EXPECT_TRUE(lock_program(fd));
	close(fd);
	/* A file that is open for writing cannot be run. */
	run_ok("mount/program", "work", "30");
	wait_until(!umount("mount"));
	EXPECT_TRUE(in_state("recording"));
}

/* The second file may well get the memory of the first one's dentry, inode and mount. */
TEST(file_that_replaces_a_forgotten_file_is_told_apart)
{
	static const char *const builds[] = { PROGRAMS "/counted-fixed", PROGRAMS "/counted-twin" };
	struct load_options options = { .images = images_new() };
	unsigned int nr_builds = 0;
	struct profile *profile;
	GPtrArray *entries;

	start_long_window("sink_buffer_size=32M");
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
		mount_tmpfs("mount", "1m");
		copy_file(builds[i], "mount/program");
		ASSERT_EQ(0, truncate("mount/program", 512 << 10));
		ASSERT_EQ(0, utimensat(AT_FDCWD, "mount/program", (struct timespec[2]){}, 0));
		run_ok("mount/program", "work", "30");
		wait_until(!umount("mount"));
		ASSERT_EQ(0, rmdir("mount"));
	}
	end_exec_window();
	run_ok(CTL, "drain");
	ASSERT_EQ(0, images_add_dir(options.images, PROGRAMS));
	ASSERT_EQ(0, load_profile(only_file(TRACES), &options, &profile));
	entries = profile_sorted(profile);
	for (guint i = 0; i < entries->len; i++) {
		const struct binary_profile *entry = entries->pdata[i];

		nr_builds += g_str_has_suffix(entry->binary->path, "/mount/program");
	}
	EXPECT_EQ(ARRAY_SIZE(builds), nr_builds);
}

TEST(exec_loop_gets_a_bounded_number_of_cuts)
{
	const u64 pairs = CUTS_PER_PERIOD;
	GString *command = g_string_new("counted-static");
	struct load_options options = { .images = images_new() };
	struct code_counts counts;
	struct profile *profile;
	s64 start;

	for (u64 i = 0; i < pairs; i++)
		g_string_append(command, " exec counted-twin work 30 exec counted-static work 30");
	start_long_window("sink_buffer_size=32M");
	run_ok(CTL, "filter", "counted");
	start = g_get_monotonic_time();
	run_ok(words(command->str));
	EXPECT_GE(CUTS_PER_PERIOD * (1 + (g_get_monotonic_time() - start) / CUT_PERIOD),
		  get_stat("exec_cuts"));
	end_exec_window();
	EXPECT_LE(CUTS_PER_PERIOD, get_stat("exec_cuts"));
	EXPECT_EQ(2 * pairs, get_stat("exec_cuts") + get_stat("exec_cuts_refused"));

	/* What ran between the refused cuts is dropped and counted. */
	ASSERT_EQ(0, load_profile(make_report(), &options, &profile));
	counts = count_in_profile(profile);
	EXPECT_GE(pairs, nr_entries(&counts, "counted-twin", "counted_work"));
	EXPECT_LE(CUTS_PER_PERIOD / 2 - 1, nr_entries(&counts, "counted-twin", "counted_work"));
	EXPECT_EQ(!!get_stat("exec_cuts_refused"), !!profile->totals.lost[LOSS_AMBIGUOUS]);
}

#define NR_READS 1000

static bool read_state_as_nobody(void)
{
	cpu_set_t cpus = {};
	bool ready = true;
	char text[256] = "";
	int fd;

	/* The sampling provider checks a counter of CPU 0. */
	CPU_SET(1, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) || setuid(NOBODY))
		return false;
	/* Open the file once. Freeing each open file wakes the RCU threads of the debug kernel. */
	fd = open(KNOBS "/state", O_RDONLY);
	for (int i = 0; i < NR_READS; i++)
		ready &= pread(fd, text, sizeof(text), 0) > 0 && g_str_has_prefix(text, "ready");
	return ready;
}

TEST(reading_the_state_does_not_interrupt_other_cpus)
{
	static const char *const providers[] = { "etm", "sampling" };

	load_module(NO_TRIGGERS);
	for (size_t i = 0; i < ARRAY_SIZE(providers); i++) {
		u64 before = function_calls_to(0);

		set_knob("provider", providers[i]);
		in_child(read_state_as_nobody);
		EXPECT_GT(NR_READS / 2, function_calls_to(0) - before);
	}
}

TEST_HARNESS_MAIN
