/* SPDX-License-Identifier: GPL-2.0 */
/* The executable memory of each address space, as last seen. Nothing here sleeps. */
#ifndef KMOD_TASKS_SPACES_H
#define KMOD_TASKS_SPACES_H

#include <linux/mm_types.h>

#include "tasks/entry_queue.h"

struct pc_space;

struct pc_spaces {
	struct pc_entry_queue *queue;
	u64 started_at;
	/*
	 * Guards additions to @table. Lookups need no lock, because nothing is removed. Nests inside
	 * mmap_lock and task_lock(): see core/lock_order.h.
	 */
	spinlock_t lock;
	DECLARE_HASHTABLE(table, 10);
	atomic_t last_number;
};

void pc_spaces_init(struct pc_spaces *spaces, struct pc_entry_queue *queue, u64 started_at);
void pc_spaces_destroy(struct pc_spaces *spaces);

/* NULL if memory is short. One that is new to us is taken to be older than the window. */
struct pc_space *pc_spaces_get(struct pc_spaces *spaces, struct mm_struct *mm);
/* For an @mm that fork or exec has just made, perhaps where a dead one was. */
struct pc_space *pc_spaces_renew(struct pc_spaces *spaces, struct mm_struct *mm, u64 now);
u32 pc_space_number(const struct pc_space *space);

/* Notes its mappings unless that has been done. False if someone has them locked. */
bool pc_space_try_scan(struct pc_spaces *spaces, struct pc_space *space);
/* Its mmap_lock has just been taken or downgraded, or is about to be released by a writer. */
void pc_space_locked(struct pc_spaces *spaces, struct pc_space *space, bool write);
void pc_space_write_unlocking(struct pc_spaces *spaces, struct pc_space *space);

#endif /* KMOD_TASKS_SPACES_H */
