/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The set of tasks that existed before the window began and have run during it.
 *
 * The sched_switch probe adds to the set while the runqueue lock is held, so it can neither
 * allocate nor take a lock. The set is therefore a lock-free hash table of fixed size.
 */
#ifndef KMOD_TASKS_PREEXISTING_TASKS_H
#define KMOD_TASKS_PREEXISTING_TASKS_H

#include <linux/llist.h>
#include <linux/sched.h>

/* Room for 16,384 tasks. The table has twice as many slots, because searches fail as it fills. */
#define PC_PREEXISTING_TASKS_BITS 15

struct pc_preexisting_task {
	struct task_struct *task; /* the set holds a reference */
	struct llist_node link; /* in @unvisited */
	bool described; /* its THREADS entry is queued, or about to be */
};

/* A zeroed structure is an empty set. */
struct pc_preexisting_tasks {
	struct llist_head unvisited; /* the tasks that the worker has yet to visit */
	struct pc_preexisting_task slots[1 << PC_PREEXISTING_TASKS_BITS];
	/* Saves a search of all the slots at the end. */
	DECLARE_BITMAP(occupied, 1 << PC_PREEXISTING_TASKS_BITS);
};

/* Finds or adds the slot of @task. Returns NULL if there is no free slot for it. */
struct pc_preexisting_task *pc_preexisting_tasks_get(struct pc_preexisting_tasks *tasks,
						     struct task_struct *task);
void pc_preexisting_tasks_destroy(struct pc_preexisting_tasks *tasks);

#endif /* KMOD_TASKS_PREEXISTING_TASKS_H */
