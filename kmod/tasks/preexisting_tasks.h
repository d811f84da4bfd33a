/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tasks that are older than the window and have run in it. The set is fixed in
 * size and takes no lock, because sched_switch holds the runqueue's.
 */
#ifndef KMOD_TASKS_PREEXISTING_TASKS_H
#define KMOD_TASKS_PREEXISTING_TASKS_H

#include <linux/llist.h>
#include <linux/sched.h>

#define PC_PREEXISTING_TASKS_BITS 14

struct pc_preexisting_task {
	struct task_struct *task; /* pinned */
	struct llist_node link;
	bool described; /* someone has undertaken to note its thread */
};

/* Zeroed, it is empty. */
struct pc_preexisting_tasks {
	struct llist_head unvisited; /* each joins this list when it is added */
	struct pc_preexisting_task slots[1 << PC_PREEXISTING_TASKS_BITS];
};

/* NULL if the set is full. */
struct pc_preexisting_task *pc_preexisting_tasks_get(struct pc_preexisting_tasks *tasks,
						     struct task_struct *task);
void pc_preexisting_tasks_destroy(struct pc_preexisting_tasks *tasks);

#endif /* KMOD_TASKS_PREEXISTING_TASKS_H */
