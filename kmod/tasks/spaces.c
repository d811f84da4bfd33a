// SPDX-License-Identifier: GPL-2.0
/*
 * No tracepoint reports what a writer of mmap_lock has changed. So whenever a writer releases the
 * lock, we compare the executable mappings with our copy, and queue the difference.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "core/lock_order.h"
#include "tasks/spaces.h"

/* One executable mapping. @file is NULL for anonymous memory. */
struct region {
	unsigned long start;
	unsigned long end;
	u64 offset;
	struct pc_file *file;
};

struct pc_space {
	struct hlist_node link;
	/*
	 * We hold no reference, or a storm of forks would keep many dead mm_structs allocated. The
	 * pointer is dereferenced only on behalf of a task that is using the mm.
	 */
	struct mm_struct *mm;
	bool write_locked; /* guarded by the mmap_lock of @mm */

	/*
	 * Guards the fields below, which several readers of mmap_lock may update at once. Nests
	 * inside mmap_lock, and outside pc_files.lock and pc_entry_queue.lock: see
	 * core/lock_order.h.
	 */
	spinlock_t lock;
	u32 number;
	u64 created_at;
	bool scanned; /* the mappings have been queued at least once */
	struct region *regions; /* sorted by address */
	size_t nr_regions;
};

#define for_each_code_vma(iterator, vma)            \
	for_each_vma(iterator, vma)                 \
		if (!((vma)->vm_flags & VM_EXEC)) { \
		} else

void pc_spaces_init(struct pc_spaces *spaces, struct pc_entry_queue *queue, u64 started_at)
{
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

	hash_for_each_safe(spaces->table, bucket, next, space, link) {
		kfree(space->regions);
		kfree(space);
	}
}

static struct pc_space *find(struct pc_spaces *spaces, const struct mm_struct *mm)
{
	struct pc_space *space;

	guard(rcu)();
	hash_for_each_possible_rcu(spaces->table, space, link, (unsigned long)mm)
		if (space->mm == mm)
			return space;
	return NULL;
}

static struct pc_space *find_or_add(struct pc_spaces *spaces, struct mm_struct *mm)
{
	struct pc_space *space;

	guard(spinlock)(&spaces->lock);
	space = find(spaces, mm);
	if (space)
		return space;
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
	return space;
}

struct pc_space *pc_spaces_get(struct pc_spaces *spaces, struct mm_struct *mm)
{
	return find(spaces, mm) ?: find_or_add(spaces, mm);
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
	space->nr_regions = 0;
	return space;
}

u32 pc_space_number(const struct pc_space *space)
{
	return space ? READ_ONCE(space->number) : 0;
}

static u64 offset_of(const struct vm_area_struct *vma)
{
	return vma->vm_file ? (u64)vma->vm_pgoff << PAGE_SHIFT : 0;
}

static bool region_matches(const struct region *region, const struct vm_area_struct *vma)
{
	if (region->start != vma->vm_start || region->end != vma->vm_end ||
	    region->offset != offset_of(vma))
		return false;
	if (!region->file || !vma->vm_file)
		return !region->file && !vma->vm_file;
	return pc_file_matches(region->file, vma->vm_file);
}

/*
 * Returns whether our copy matches the executable mappings, and sets @count to their number. Most
 * writers change only data mappings, so check this before allocating a new copy.
 */
static bool is_up_to_date(const struct pc_space *space, size_t *count)
{
	VMA_ITERATOR(iterator, space->mm, 0);
	struct vm_area_struct *vma;
	bool same = true;

	lockdep_assert_held(&space->lock);
	*count = 0;
	for_each_code_vma(iterator, vma) {
		same = same && *count < space->nr_regions &&
		       region_matches(&space->regions[*count], vma);
		++*count;
	}
	return same && *count == space->nr_regions;
}

static struct region *read_regions(struct pc_entry_queue *queue, struct mm_struct *mm, size_t count)
{
	struct region *regions = kcalloc(count, sizeof(*regions), GFP_NOWAIT | __GFP_NOWARN);
	struct region *region = regions;
	VMA_ITERATOR(iterator, mm, 0);
	struct vm_area_struct *vma;

	lockdep_assert_held(&mm->mmap_lock);
	if (!regions)
		return NULL;
	for_each_code_vma(iterator, vma) {
		*region = (struct region){ vma->vm_start, vma->vm_end, offset_of(vma), NULL };
		if (vma->vm_file) {
			region->file = pc_files_get(&queue->files, vma->vm_file);
			if (!region->file)
				pc_entry_queue_fail(queue);
		}
		region++;
	}
	return regions;
}

struct map_change {
	struct pc_entry_queue *queue;
	u32 space;
	u64 time;
	bool unmapped;
};

static void queue_region(const struct map_change *change, const struct region *region)
{
	struct pc_queued_entry *entry =
		pc_entry_queue_alloc(change->queue, PROFCOLLECT_RECORD_MAPS, change->time,
				     change->unmapped ? NULL : region->file, 0);

	if (!entry)
		return;
	entry->map.start = cpu_to_le64(region->start);
	entry->map.end = cpu_to_le64(region->end);
	entry->map.space = cpu_to_le32(change->space);
	if (change->unmapped)
		entry->map.file = cpu_to_le32(PROFCOLLECT_MAP_GONE);
	else
		entry->map.offset = cpu_to_le64(region->offset);
	pc_entry_queue_add(change->queue, entry);
}

/* Queues each of @regions that is not among @others. Both arrays are sorted by address. */
static void queue_difference(const struct map_change *change, const struct region *regions,
			     size_t nr_regions, const struct region *others, size_t nr_others)
{
	for (size_t i = 0, j = 0; i < nr_regions; i++) {
		while (j < nr_others && others[j].start < regions[i].start)
			j++;
		if (j == nr_others || memcmp(&regions[i], &others[j], sizeof(*regions)))
			queue_region(change, &regions[i]);
	}
}

/* Updates our copy of the mappings. The first scan is dated to the creation of the space. */
static void scan(struct pc_spaces *spaces, struct pc_space *space)
{
	struct map_change change = { .queue = spaces->queue };
	struct region *regions;
	size_t count;

	mmap_assert_locked(space->mm);
	guard(spinlock)(&space->lock);
	change.space = space->number;
	change.time = space->scanned ? ktime_get_boottime_ns() : space->created_at;
	WRITE_ONCE(space->scanned, true);
	if (is_up_to_date(space, &count))
		return;

	regions = read_regions(spaces->queue, space->mm, count);
	if (!regions) {
		pc_entry_queue_fail(spaces->queue);
		return;
	}
	change.unmapped = true;
	queue_difference(&change, space->regions, space->nr_regions, regions, count);
	change.unmapped = false;
	queue_difference(&change, regions, count, space->regions, space->nr_regions);
	kfree(space->regions);
	space->regions = regions;
	space->nr_regions = count;
}

bool pc_space_try_scan(struct pc_spaces *spaces, struct pc_space *space)
{
	if (READ_ONCE(space->scanned))
		return true;
	if (!mmap_read_trylock(space->mm))
		return false;
	scan(spaces, space);
	mmap_read_unlock(space->mm);
	return true;
}

void pc_space_locked(struct pc_spaces *spaces, struct pc_space *space, bool write)
{
	lockdep_assert_held(&space->mm->mmap_lock);
	/* munmap() downgrades its write lock, and the tracepoint reports that as a read lock. */
	if (space->write_locked)
		pc_space_write_unlocking(spaces, space);
	else if (!READ_ONCE(space->scanned))
		scan(spaces, space);
	if (write)
		space->write_locked = true;
}

void pc_space_write_unlocking(struct pc_spaces *spaces, struct pc_space *space)
{
	lockdep_assert_held_write(&space->mm->mmap_lock);
	space->write_locked = false;
	scan(spaces, space);
}
