/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps a task from returning to user space until the worker is ready for it. */
#ifndef KMOD_TASKS_TASK_HOLD_H
#define KMOD_TASKS_TASK_HOLD_H

#include <linux/list.h>

/* A queue is a list of held tasks, which only these functions touch. None of them sleeps. */

/*
 * Holds the current task on @list, for a bounded time. Returns false if it
 * cannot. If @release_time is given, it must stay valid until the queue is released.
 */
bool pc_task_hold_current(struct list_head *list, u64 *release_time);
/* Lets the tasks go, and writes @now to the stamps of those that were still waiting. */
void pc_task_hold_release(struct list_head *list, u64 now);

void pc_task_hold_init(void);
/* Waits until no task is in our code. Every queue must have been released. */
void pc_task_hold_uninit(void);

#endif /* KMOD_TASKS_TASK_HOLD_H */
