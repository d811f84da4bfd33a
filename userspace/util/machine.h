/* SPDX-License-Identifier: GPL-2.0 */
/* Whether the machine has time and power to spare, and processes that use only that. */
#ifndef UTIL_MACHINE_H
#define UTIL_MACHINE_H

#include <sys/types.h>

#include "util/util.h"

#define POWER_SUPPLY_DIR "/sys/class/power_supply"

/* Clock ticks since boot, over all CPUs. Time given to niced processes counts as spare. */
struct cpu_times {
	u64 spare;
	u64 total;
};

int cpu_times_read(struct cpu_times *times);
/* From the first line of /proc/stat. */
bool cpu_times_parse(const char *line, struct cpu_times *times);
unsigned int cpu_spare_percent(const struct cpu_times *from, const struct cpu_times *until);

/* Whether a battery under @dir is powering the machine. A mouse's does not count. */
bool on_battery(const char *dir);

/* Like fork(), but the child dies with its parent, and a failure is reported and is -errno. */
pid_t fork_tied_to_parent(void);
/* Gives the caller, and what it starts, only the CPU and disk time that nobody else wants. */
int become_idle_priority(void);

#endif /* UTIL_MACHINE_H */
