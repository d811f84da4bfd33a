// SPDX-License-Identifier: GPL-2.0
#include "util/machine.h"

#include <linux/ioprio.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The columns of /proc/stat. Later columns give guest time, which USER and NICE already include. */
enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, NR_COLUMNS };

bool cpu_times_parse(const char *line, struct cpu_times *times)
{
	*times = (struct cpu_times){};
	if (!g_str_has_prefix(line, "cpu "))
		return false;
	line += strlen("cpu ");
	for (int column = 0; column < NR_COLUMNS; column++) {
		char *end;
		u64 ticks = g_ascii_strtoull(line, &end, 10);

		if (end == line)
			return false;
		line = end;
		times->total += ticks;
		if (column == NICE || column == IDLE || column == IOWAIT)
			times->spare += ticks;
	}
	return true;
}

int cpu_times_read(struct cpu_times *times)
{
	g_autofree char *text = NULL;

	if (!g_file_get_contents("/proc/stat", &text, NULL, NULL) || !cpu_times_parse(text, times))
		return fail(EIO, "cannot tell from /proc/stat whether the machine is idle");
	return 0;
}

unsigned int cpu_spare_percent(const struct cpu_times *from, const struct cpu_times *until)
{
	/* The counters can decrease when a CPU goes offline. */
	if (until->total <= from->total || until->spare < from->spare)
		return 0;
	return MIN(100 * (until->spare - from->spare) / (until->total - from->total), 100);
}

static bool attribute_is(const char *dir, const char *supply, const char *name, const char *value)
{
	g_autofree char *path = g_build_filename(dir, supply, name, NULL), *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) && !strcmp(g_strchomp(text), value);
}

bool on_battery(const char *dir)
{
	g_autoptr(GDir) supplies = g_dir_open(dir, 0, NULL);
	const char *supply;

	while (supplies && (supply = g_dir_read_name(supplies)))
		if (attribute_is(dir, supply, "status", "Discharging") &&
		    !attribute_is(dir, supply, "scope", "Device"))
			return true;
	return false;
}

pid_t fork_tied_to_parent(void)
{
	pid_t parent = getpid(), child;

	/*
	 * If we inherited an ignored SIGCHLD, the child would be reaped before we could wait
	 * for it.
	 */
	signal(SIGCHLD, SIG_DFL);
	fflush(stdout);
	child = fork();
	if (child < 0)
		return fail_errno("fork");
	if (!child && (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent))
		_exit(EXIT_FAILURE);
	return child;
}

int become_idle_priority(void)
{
	/*
	 * SCHED_IDLE ignores the nice value. Set the value anyway, so that /proc/stat accounts
	 * our time as niced, which struct cpu_times counts as spare.
	 */
	if (setpriority(PRIO_PROCESS, 0, 19) ||
	    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}) ||
	    syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_PRIO_VALUE(IOPRIO_CLASS_IDLE, 0)))
		return fail_errno("cannot switch to idle priority");
	return 0;
}
