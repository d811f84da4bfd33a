/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tasks that are older than the window and have run in it. The set is fixed in
 * size and takes no lock, because sched_switch holds the runqueue's.
 */
#ifndef KMOD_TASKS_VETERANS_H
#define KMOD_TASKS_VETERANS_H

#include <linux/llist.h>
#include <linux/sched.h>

#define PC_VETERAN_BITS 14

struct pc_veteran {
	struct task_struct *task; /* pinned */
	struct llist_node link;
	bool bound; /* someone has undertaken to note its thread */
};

/* Zeroed, it is empty. */
struct pc_veterans {
	struct llist_head unvisited; /* each joins this list when it is added */
	struct pc_veteran slots[1 << PC_VETERAN_BITS];
};

/* NULL if the set is full. */
struct pc_veteran *pc_veterans_get(struct pc_veterans *veterans, struct task_struct *task);
void pc_veterans_clear(struct pc_veterans *veterans);

#endif /* KMOD_TASKS_VETERANS_H */
