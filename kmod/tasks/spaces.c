// SPDX-License-Identifier: GPL-2.0
/*
 * The module keeps no copy of the mappings. It queues all the executable mappings of a space once.
 * After that, whenever a writer releases mmap_lock, it queues what the changed ranges now hold.
 */
#include <linux/kthread.h>
#include <linux/slab.h>

#include "core/lock_order.h"
#include "tasks/moved_code.h"
#include "tasks/spaces.h"

/* A dead process's space is reused along with its mm_struct, so forks alone do not add up. */
#define MAX_SPACES 65536
/* A loader moves code in a few steps. Only a JIT compiler changes one mapping more often in a row. */
#define MAX_MOVED_CODE_CHECKS 16

void pc_spaces_init(struct pc_spaces *spaces, struct pc_entry_queue *queue, u64 started_at,
		    bool for_samples)
{
	spaces->for_samples = for_samples;
	spaces->queue = queue;
	spaces->started_at = started_at;
	spin_lock_init(&spaces->lock);
	pc_lock_set_class(&spaces->lock, PC_LOCK_SPACES);
}

void pc_spaces_destroy(struct pc_spaces *spaces)
{
	struct hlist_node *next;
	struct pc_space *space;
	int bucket;

	hash_for_each_safe(spaces->table, bucket, next, space, link)
		kfree(space);
}

struct pc_space *pc_spaces_add(struct pc_spaces *spaces, struct mm_struct *mm)
{
	struct pc_space *space;

	guard(spinlock)(&spaces->lock);
	space = pc_spaces_find(spaces, mm);
	if (space)
		return space;
	if (spaces->count < MAX_SPACES)
		space = kzalloc(sizeof(*space), GFP_NOWAIT | __GFP_NOWARN);
	if (!space) {
		pc_entry_queue_fail(spaces->queue);
		return NULL;
	}
	spin_lock_init(&space->lock);
	pc_lock_set_class(&space->lock, PC_LOCK_SPACE);
	space->mm = mm;
	space->number = atomic_inc_return(&spaces->last_number);
	space->created_at = spaces->started_at;
	hash_add_rcu(spaces->table, &space->link, (unsigned long)mm);
	spaces->count++;
	return space;
}

struct pc_space *pc_spaces_renew(struct pc_spaces *spaces, struct mm_struct *mm, u64 now)
{
	struct pc_space *space = pc_spaces_get(spaces, mm);

	if (!space)
		return NULL;
	guard(spinlock)(&space->lock);
	WRITE_ONCE(space->number, atomic_inc_return(&spaces->last_number));
	WRITE_ONCE(space->scanned, false);
	space->created_at = now;
	space->removed.count = 0;
	space->times_queued = 0;
	space->change.data_end = 0;
	return space;
}

u32 pc_space_number(const struct pc_space *space)
{
	return space ? READ_ONCE(space->number) : 0;
}

/* What the MAPS entries of one change have in common. */
struct map_batch {
	struct pc_spaces *spaces;
	struct pc_space *space;
	u64 time;
};

static struct pc_queued_entry *alloc_map(const struct map_batch *batch, unsigned long start,
					 unsigned long end, struct file *file, size_t extra)
{
	struct pc_queued_entry *entry = pc_entry_queue_alloc(
		batch->spaces->queue, PROFCOLLECT_RECORD_MAPS, batch->time, file, extra);

	if (!entry)
		return NULL;
	entry->map.start = cpu_to_le64(start);
	entry->map.end = cpu_to_le64(end);
	entry->map.space = cpu_to_le32(batch->space->number);
	return entry;
}

static enum pc_entry_timing timing_of(const struct map_batch *batch, const struct pc_range *range,
				      const struct vm_area_struct *vma)
{
	struct pc_code code;

	if (!batch->space->removed.count)
		return PC_ENTRY_NOW;
	code = pc_code_of(vma);
	code.start = max(code.start, range->start);
	code.end = min(code.end, range->end);
	if (!pc_removed_code_conflicts(&batch->space->removed, &code,
				       READ_ONCE(batch->spaces->copied_at)))
		return PC_ENTRY_NOW;
	/* Another thread may be in code that is replaced in one step, and run on in the new code. */
	return range->had_code && !thread_group_empty(current) ? PC_ENTRY_BEFORE_EXEC_CUT :
								 PC_ENTRY_AT_EXEC_CUT;
}

/* The worker writes this entry only if @vma does hold code from the neighbouring file. */
static void queue_moved_code(const struct map_batch *batch, const struct vm_area_struct *vma,
			     bool above, enum pc_entry_timing timing)
{
	const struct vm_area_struct *neighbour = pc_moved_code_neighbour(vma, above);
	struct pc_queued_entry *entry;

	if (!neighbour)
		return;
	entry = alloc_map(batch, vma->vm_start, vma->vm_end, neighbour->vm_file,
			  sizeof(struct pc_moved_code));
	if (!entry)
		return;
	pc_moved_code_init(pc_entry_make_moved_code(entry, neighbour->vm_file), vma, neighbour);
	pc_entry_queue_add(batch->spaces->queue, entry, timing);
}

/* The check for moved code costs several times as much as the mprotect() that leads to it. */
static bool may_be_moved_code(struct pc_space *space, const struct vm_area_struct *vma)
{
	if (space->last_queued != vma->vm_start) {
		space->last_queued = vma->vm_start;
		space->times_queued = 0;
	}
	if (space->times_queued == MAX_MOVED_CODE_CHECKS)
		return false;
	space->times_queued++;
	return true;
}

static void queue_mapping(const struct map_batch *batch, const struct vm_area_struct *vma,
			  enum pc_entry_timing timing)
{
	struct pc_queued_entry *entry =
		alloc_map(batch, vma->vm_start, vma->vm_end, vma->vm_file, 0);

	if (!entry)
		return;
	if (vma->vm_file)
		entry->map.offset = cpu_to_le64((u64)vma->vm_pgoff << PAGE_SHIFT);
	/* A name helps only to read a stack. Trace could not be decoded without the vDSO's code. */
	else if (batch->spaces->for_samples &&
		 vma->vm_start == (__force unsigned long)vma->vm_mm->context.vdso)
		entry->is_vdso = true;
	pc_entry_queue_add(batch->spaces->queue, entry, timing);
	if (!may_be_moved_code(batch->space, vma))
		return;
	queue_moved_code(batch, vma, false, timing);
	queue_moved_code(batch, vma, true, timing);
}

static void queue_hole(const struct map_batch *batch, unsigned long start, unsigned long end)
{
	struct pc_queued_entry *entry = start < end ? alloc_map(batch, start, end, NULL, 0) : NULL;

	if (!entry)
		return;
	entry->map.file = cpu_to_le32(PROFCOLLECT_MAP_GONE);
	pc_entry_queue_add(batch->spaces->queue, entry, PC_ENTRY_NOW);
}

/*
 * Queues each executable mapping that touches @range and, if the range had code, the holes between
 * them. An entry replaces whatever its addresses held, so repeating a mapping does no harm.
 */
static void queue_range(const struct map_batch *batch, const struct pc_range *range)
{
	VMA_ITERATOR(iterator, batch->space->mm, range->start);
	unsigned long hole = range->start;
	struct vm_area_struct *vma;

	mmap_assert_locked(batch->space->mm);
	for_each_code_vma(iterator, vma, range->end) {
		if (range->had_code)
			queue_hole(batch, hole, vma->vm_start);
		queue_mapping(batch, vma, timing_of(batch, range, vma));
		hole = vma->vm_end;
	}
	if (range->had_code)
		queue_hole(batch, hole, range->end);
}

void pc_space_scan(struct pc_spaces *spaces, struct pc_space *space)
{
	guard(spinlock)(&space->lock);
	if (space->scanned)
		return;
	queue_range(&(struct map_batch){ spaces, space, space->created_at },
		    &(struct pc_range){ .end = TASK_SIZE_MAX });
	WRITE_ONCE(space->scanned, true);
}

void pc_space_queue_change(struct pc_spaces *spaces, struct pc_space *space)
{
	const struct map_batch batch = { spaces, space, ktime_get_boottime_ns() };
	const struct pc_mm_change *change = &space->change;

	guard(spinlock)(&space->lock);
	for (unsigned int i = 0; i < change->nr_ranges; i++) {
		const struct pc_range *range = &change->ranges[i];

		/* A sample has a time of its own, and needs no cut. */
		if (range->old.start < range->old.end && !spaces->for_samples)
			pc_removed_code_add(&space->removed, &range->old, batch.time,
					    READ_ONCE(spaces->copied_at));
		queue_range(&batch, range);
	}
}

bool pc_space_try_scan(struct pc_spaces *spaces, struct pc_space *space)
{
	bool is_worker = current->flags & PF_KTHREAD;

	if (READ_ONCE(space->scanned))
		return true;
	if (!mmap_read_trylock(space->mm))
		return false;
	/* The scan reads the memory of moved code. */
	if (is_worker)
		kthread_use_mm(space->mm);
	pc_space_scan(spaces, space);
	if (is_worker)
		kthread_unuse_mm(space->mm);
	mmap_read_unlock(space->mm);
	return true;
}
