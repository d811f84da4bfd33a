/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Records what happens to threads that their trace does not show: signals and context switches.
 * Only the worker calls these functions.
 */
#ifndef KMOD_TASKS_THREAD_EVENTS_H
#define KMOD_TASKS_THREAD_EVENTS_H

#include <linux/types.h>

/* Starts to note signals and, with @switches, context switches too. */
int pc_thread_events_start(bool switches);
/* These two do nothing unless the events have been started. */
void pc_thread_events_stop(void);
/* Writes the events that have been noted since the last call. */
void pc_thread_events_write(void);

#endif /* KMOD_TASKS_THREAD_EVENTS_H */
