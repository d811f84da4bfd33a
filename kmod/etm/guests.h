/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notices which CPUs run a virtual machine. A trace unit that feeds an ETR may trace the guest too,
 * and nothing in the trace tells a guest's user space from the host's.
 */
#ifndef KMOD_ETM_GUESTS_H
#define KMOD_ETM_GUESTS_H

#include <linux/types.h>

/* Calls nest. Only the worker makes them. */
int pc_guests_watch(void);
void pc_guests_unwatch(void);

/* Returns whether @cpu has run a guest since pc_guests_forget(). Does not sleep. */
bool pc_guests_ran_on(int cpu);
/* Returns the same, and starts afresh. Interrupts @cpu if it has run a guest. */
bool pc_guests_forget(int cpu);
/* Starts afresh inside stop_machine(), where no guest is running. */
void pc_guests_forget_stopped(int cpu);

#endif /* KMOD_ETM_GUESTS_H */
