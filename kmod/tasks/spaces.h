/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Queues MAPS entries for the executable mappings of each address space, and for each change to
 * them. A "space" is our record of one mm_struct. No function here sleeps.
 */
#ifndef KMOD_TASKS_SPACES_H
#define KMOD_TASKS_SPACES_H

#include <linux/mm_types.h>

#include "tasks/entry_queue.h"

struct pc_space;

struct pc_spaces {
	struct pc_entry_queue *queue;
	u64 started_at; /* when the tracker started */
	u64 copied_at; /* when the last copy of the sinks began; only the worker writes this */
	bool for_samples;
	/*
	 * Guards @count and additions to @table. Lookups need no lock, because nothing is removed.
	 * Nests inside mmap_lock and task_lock(): see core/lock_order.h.
	 */
	spinlock_t lock;
	DECLARE_HASHTABLE(table, 12);
	unsigned int count;
	atomic_t last_number;
};

void pc_spaces_init(struct pc_spaces *spaces, struct pc_entry_queue *queue, u64 started_at,
		    bool for_samples);
void pc_spaces_destroy(struct pc_spaces *spaces);

/*
 * Finds or adds the space of @mm. A space that this adds is assumed to be older than the window.
 * Returns NULL if memory has run out or the table is full.
 */
struct pc_space *pc_spaces_get(struct pc_spaces *spaces, struct mm_struct *mm);
/*
 * Like pc_spaces_get(), for an @mm that fork or exec has just created. A freed mm_struct may have
 * had the same address, so the space gets a new number and must be scanned again.
 */
struct pc_space *pc_spaces_renew(struct pc_spaces *spaces, struct mm_struct *mm, u64 now);
/* Returns the number by which entries refer to @space, or 0 if @space is NULL. */
u32 pc_space_number(const struct pc_space *space);

/*
 * Queues the mappings of @space, unless that has been done. Returns false if mmap_lock is not
 * available. The current task is the worker, or is using @space, or is forking it.
 */
bool pc_space_try_scan(struct pc_spaces *spaces, struct pc_space *space);
/* Called when the current task has taken the mmap_lock of @space, or is downgrading it. */
void pc_space_locked(struct pc_spaces *spaces, struct pc_space *space, bool write);
/* Called when the kernel has found @length free bytes at @start, in the current task's space. */
void pc_spaces_place(struct pc_spaces *spaces, unsigned long start, unsigned long length);
/* Called when the current task is about to release the mmap_lock of @space as a writer. */
void pc_space_write_unlocking(struct pc_spaces *spaces, struct pc_space *space);

#endif /* KMOD_TASKS_SPACES_H */
