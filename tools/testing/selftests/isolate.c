// SPDX-License-Identifier: GPL-2.0
#include "isolate.h"

#include <fcntl.h>
#include <ftw.h>
#include <mntent.h>
#include <poll.h>
#include <stdio.h>
#include <sys/klog.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

#define CASE_DIR "/tmp/case"
/* The "run" script looks for these on the console, to learn which case hung or crashed the board. */
#define START_MARKER "selftest: start "
#define END_MARKER "selftest: end"
/* In seconds, before scale_timeout(). */
#define CLEANUP_TIMEOUT 30
#define DEFAULT_SINK_SIZE "0x100000"

enum { SYSLOG_ACTION_READ_ALL = 3, SYSLOG_ACTION_SIZE_BUFFER = 10 };

static const char *const drivers[] = { "coresight_tmc", "coresight_funnel", "coresight_replicator",
				       "coresight_etm4x", "coresight_trbe" };

/* Unlike standard output, the kernel's log reaches the host even if the kernel panics next. */
static void log_to_console(const char *text)
{
	write_file("/dev/kmsg", argf("<4>%s\n", text));
}

const char *kernel_log_of_case(void)
{
	int size = klogctl(SYSLOG_ACTION_SIZE_BUFFER, NULL, 0);
	char *log = g_malloc0(MAX(size, 0) + 1);

	if (klogctl(SYSLOG_ACTION_READ_ALL, log, size) < 0)
		fail_case("cannot read the kernel's log: %s", g_strerror(errno));
	return g_strrstr(log, START_MARKER) ?: log;
}

/* Returns the exit code for the case whose process is @pid. The process may still be running. */
static int wait_for_case(pid_t pid, const char *name, int seconds)
{
	struct pollfd exited = { .fd = syscall(SYS_pidfd_open, pid, 0), .events = POLLIN };
	int status;

	if (exited.fd < 0)
		fail_case("pidfd_open: %s", g_strerror(errno));
	if (!TEMP_FAILURE_RETRY(poll(&exited, 1, seconds * 1000))) {
		printf("# %s timed out after %d s\n", name, seconds);
		return EXIT_FAILURE;
	}
	if (waitpid(pid, &status, 0) < 0)
		fail_case("waitpid: %s", g_strerror(errno));
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	/* The harness ends a case with abort() after a failed ASSERT, which has printed its cause. */
	if (WTERMSIG(status) != SIGABRT)
		printf("# %s was killed by signal %d\n", name, WTERMSIG(status));
	return EXIT_FAILURE;
}

/* Reaps the children that have exited, and returns whether any child is left. */
static bool has_children(void)
{
	pid_t pid;

	do
		pid = waitpid(-1, NULL, WNOHANG | __WALL);
	while (pid > 0);
	return !pid;
}

static void kill_children(void)
{
	const char *parent_line = argf("\nPPid:\t%d\n", getpid());

	for (const char *const *path = glob_paths("/proc/[1-9]*/status"); *path; path++) {
		g_autofree char *status = NULL;

		if (g_file_get_contents(*path, &status, NULL, NULL) && strstr(status, parent_line))
			kill(strtol(*path + strlen("/proc/"), NULL, 10), SIGKILL);
	}
}

/* This process is a subreaper, so the children of each process that dies become its children. */
static void kill_descendants(void)
{
	while (has_children()) {
		kill_children();
		g_usleep(10000);
	}
}

/* Returns whether any of the attributes that match @pattern had to be set to 0. */
static bool disable_devices(const char *pattern)
{
	bool found = false;

	for (const char *const *path = glob_paths(pattern); *path; path++) {
		if (!read_u64(*path))
			continue;
		printf("# %s was left enabled\n", *path);
		write_file(*path, "0");
		found = true;
	}
	return found;
}

static void write_all(const char *pattern, const char *text)
{
	for (const char *const *path = glob_paths(pattern); *path; path++)
		write_file(*path, text);
}

/* Returns a bit for each element of drivers[] that is loaded. */
static unsigned int loaded_drivers(void)
{
	unsigned int mask = 0;

	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		if (file_exists(argf("/sys/module/%s", drivers[i])))
			mask |= BIT(i);
	return mask;
}

static void load_drivers(unsigned int mask)
{
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		if (mask & BIT(i))
			run_ok("modprobe", drivers[i]);
}

/* Undoes the changes that a case undoes itself if it runs to its end. */
static void restore_settings(void)
{
	int fd;

	write_all(DEBUGFS "/failslab/probability", "0");
	write_all("/sys/devices/system/cpu/cpu[0-9]*/online", "1");
	write_all(DEVICES "/et[em]*/reset", "1");
	write_all(DEVICES "/tmc_etr*/buffer_size", DEFAULT_SINK_SIZE);
	write_all(TRACEFS "/events/kprobes/enable", "0");
	/* Opening this file with O_TRUNC removes all kprobes. */
	fd = open(TRACEFS "/kprobe_events", O_WRONLY | O_TRUNC | O_CLOEXEC);
	if (fd >= 0)
		close(fd);
}

static void unmount_below(const char *dir)
{
	g_autoptr(GPtrArray) mounts = g_ptr_array_new_with_free_func(g_free);
	FILE *table = setmntent("/proc/mounts", "re");

	if (!table)
		fail_case("/proc/mounts: %s", g_strerror(errno));
	for (struct mntent *entry; (entry = getmntent(table));)
		if (g_str_has_prefix(entry->mnt_dir, dir))
			g_ptr_array_add(mounts, g_strdup(entry->mnt_dir));
	endmntent(table);
	for (guint i = mounts->len; i--;)
		if (umount2(mounts->pdata[i], MNT_DETACH))
			fail_case("cannot unmount %s: %s", (char *)mounts->pdata[i],
				  g_strerror(errno));
}

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *walk)
{
	return remove(path);
}

static void remove_tree(const char *path)
{
	if (file_exists(path) && nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS))
		fail_case("cannot remove %s: %s", path, g_strerror(errno));
}

/* Returns false if a CoreSight device was still enabled after the module had been unloaded. */
static bool restore_board(bool case_failed, unsigned int driver_mask)
{
	bool left_enabled;

	kill_descendants();
	if (file_exists(KNOBS))
		unload_module();
	if (file_exists("/sys/module/quirks"))
		run_ok("rmmod", "quirks");
	left_enabled = disable_devices(DEVICES "/*/enable_source");
	left_enabled |= disable_devices(DEVICES "/*/enable_sink");
	if (case_failed || left_enabled)
		restore_settings();
	load_drivers(driver_mask & ~loaded_drivers());
	unmount_below("/proc/kallsyms");
	unmount_below(CASE_DIR);
	remove_tree(CASE_DIR);
	remove_tree(DATA_DIR);
	return !left_enabled;
}

int isolate_case(const char *name, int timeout, int (*fn)(void *data), void *data)
{
	unsigned int driver_mask = loaded_drivers();
	s64 start = g_get_monotonic_time();
	int exit_code;
	pid_t pid;

	/* The host gives up on the board after this limit, so the cleanup needs no timer. */
	log_to_console(
		argf(START_MARKER "%s limit %d", name, scale_timeout(timeout + CLEANUP_TIMEOUT)));
	make_dir(CASE_DIR, 0755);
	pid = prctl(PR_SET_CHILD_SUBREAPER, 1) ?: fork();
	if (pid < 0)
		fail_case("cannot start %s: %s", name, g_strerror(errno));
	if (!pid) {
		if (chdir(CASE_DIR))
			fail_case(CASE_DIR ": %s", g_strerror(errno));
		_exit(fn(data));
	}

	exit_code = wait_for_case(pid, name, scale_timeout(timeout));
	if (!restore_board(exit_code == EXIT_FAILURE, driver_mask))
		exit_code = EXIT_FAILURE;
	log_to_console(END_MARKER);
	printf("# time %5.1f s  %s\n", (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC,
	       name);
	return exit_code;
}
