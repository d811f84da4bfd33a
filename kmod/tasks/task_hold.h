/* SPDX-License-Identifier: GPL-2.0 */
/* Holds a task: keeps it from returning to user space until the worker is ready for it. */
#ifndef KMOD_TASKS_TASK_HOLD_H
#define KMOD_TASKS_TASK_HOLD_H

#include <linux/list.h>

/*
 * The caller provides the head of a list of held tasks, and accesses the list only through these
 * two functions. Neither sleeps.
 */

/*
 * Adds the current task to @list. On its way back to user space, the task then waits until it is
 * released or killed, or for at most two seconds. @release_time may be NULL, and otherwise must
 * stay valid until @list is released.
 *
 * Returns false if the task cannot be held: the kernel does not export task_work_add(), the task is
 * under ptrace or exiting, or memory has run out.
 */
bool pc_task_hold_current(struct list_head *list, u64 *release_time);
/* Releases every task on @list, and writes @now to the @release_time of each. */
void pc_task_hold_release(struct list_head *list, u64 now);

void pc_task_hold_init(void);
/* Waits until every held task has left the module's code. Every list must have been released. */
void pc_task_hold_uninit(void);

#endif /* KMOD_TASKS_TASK_HOLD_H */
