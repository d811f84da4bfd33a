/* SPDX-License-Identifier: GPL-2.0 */
/* Checks whether the machine is idle or on battery, and runs child processes at idle priority. */
#ifndef UTIL_MACHINE_H
#define UTIL_MACHINE_H

#include <sys/types.h>

#include "util/util.h"

#define POWER_SUPPLY_DIR "/sys/class/power_supply"

/* CPU time since boot, in clock ticks, summed over all CPUs. */
struct cpu_times {
	u64 spare; /* idle, waiting for I/O, or running niced processes */
	u64 total;
};

int cpu_times_read(struct cpu_times *times);
/* Parses the first line of /proc/stat. Returns false if the line is malformed. */
bool cpu_times_parse(const char *line, struct cpu_times *times);
/* Returns the percentage of CPU time that was spare between two readings. */
unsigned int cpu_spare_percent(const struct cpu_times *from, const struct cpu_times *until);

/*
 * Whether a battery under @dir is powering the machine. The battery of a peripheral, such as a
 * mouse, does not count.
 */
bool on_battery(const char *dir);

/* Like fork(), but the child is killed if the parent dies. Reports a failure and returns -errno. */
pid_t fork_tied_to_parent(void);
/*
 * Gives the caller, and its future threads and children, idle CPU priority and idle I/O
 * priority.
 */
int become_idle_priority(void);

#endif /* UTIL_MACHINE_H */
