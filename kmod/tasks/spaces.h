/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Queues MAPS entries for the executable mappings of each address space, and for each change to
 * them. A "space" is our record of one mm_struct. No function here sleeps.
 */
#ifndef KMOD_TASKS_SPACES_H
#define KMOD_TASKS_SPACES_H

#include <linux/mm_types.h>

#include "tasks/entry_queue.h"
#include "tasks/mm_change.h"

struct pc_space {
	struct hlist_node link;
	/*
	 * We hold no reference, or a storm of forks would keep many dead mm_structs allocated. The
	 * pointer is dereferenced only on behalf of a task that is using the mm.
	 */
	struct mm_struct *mm;
	/* The mmap_lock of @mm guards these two. @change is valid while @write_locked is set. */
	bool write_locked;
	struct pc_mm_change change;

	/*
	 * Guards the fields below, which several readers of mmap_lock may update at once. Nests
	 * inside mmap_lock, and outside pc_files.lock and pc_entry_queue.lock: see
	 * core/lock_order.h.
	 */
	spinlock_t lock;
	u32 number;
	u64 created_at;
	bool scanned; /* all the mappings have been queued once */
	struct pc_removed_code removed;
	unsigned long last_queued; /* the start of the mapping that was queued last */
	unsigned int times_queued; /* how often in a row */
};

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

/* Returns NULL if @mm has no space. */
static inline struct pc_space *pc_spaces_find(struct pc_spaces *spaces, const struct mm_struct *mm)
{
	struct pc_space *space;

	guard(rcu)();
	hash_for_each_possible_rcu(spaces->table, space, link, (unsigned long)mm)
		if (space->mm == mm)
			return space;
	return NULL;
}

/* The slow path of pc_spaces_get(). */
struct pc_space *pc_spaces_add(struct pc_spaces *spaces, struct mm_struct *mm);

/*
 * Finds or adds the space of @mm. A space that this adds is assumed to be older than the window.
 * Returns NULL if memory has run out or the table is full.
 */
static inline struct pc_space *pc_spaces_get(struct pc_spaces *spaces, struct mm_struct *mm)
{
	return pc_spaces_find(spaces, mm) ?: pc_spaces_add(spaces, mm);
}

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
/*
 * Queues all the mappings, dated to the creation of the space, unless that has been done. The caller
 * holds mmap_lock.
 */
void pc_space_scan(struct pc_spaces *spaces, struct pc_space *space);
/* Queues what the ranges of @space->change now hold. The caller holds mmap_lock as a writer. */
void pc_space_queue_change(struct pc_spaces *spaces, struct pc_space *space);

/* The rest runs for every change to a data mapping on the machine, and so is inline. */

/*
 * Called while the current task holds the mmap_lock of @space. With @begins_change, the task has
 * just taken the lock as a writer.
 */
static inline void pc_space_locked(struct pc_spaces *spaces, struct pc_space *space,
				   bool begins_change)
{
	lockdep_assert_held(&space->mm->mmap_lock);
	if (!READ_ONCE(space->scanned))
		pc_space_scan(spaces, space);
	if (begins_change) {
		space->write_locked = true;
		pc_mm_change_begin(&space->change);
	}
}

/*
 * Called while the current task holds the mmap_lock of @mm, when it may have finished a change.
 * Returns false if no change has begun: the task is a reader, is not tracked, or took the lock before
 * the tracker started.
 */
static __always_inline bool pc_spaces_end_change(struct pc_spaces *spaces,
						 const struct mm_struct *mm)
{
	struct pc_space *space = pc_spaces_find(spaces, mm);

	if (!space || !space->write_locked)
		return false;
	lockdep_assert_held_write(&mm->mmap_lock);
	space->write_locked = false;
	if (pc_mm_change_end(&space->change))
		pc_space_queue_change(spaces, space);
	return true;
}

/* Called when the kernel has found @length free bytes at @start, in the current task's space. */
static inline void pc_spaces_place(struct pc_spaces *spaces, unsigned long start,
				   unsigned long length)
{
	struct pc_space *space = pc_spaces_find(spaces, current->mm);

	if (space && space->write_locked)
		pc_mm_change_place(&space->change, start, length);
}

#endif /* KMOD_TASKS_SPACES_H */
