// SPDX-License-Identifier: GPL-2.0
#include <linux/ratelimit.h>
#include <linux/slab.h>

#include "core/lock_order.h"
#include "core/record.h"
#include "core/stats.h"
#include "tasks/entry_queue.h"
#include "tasks/task_hold.h"

#define MAX_BYTES SZ_32M
#define WAKE_THRESHOLD (MAX_BYTES / 16)

/*
 * An exec cut stops every CPU, and any user can ask for one. All windows share the budget, so that
 * starting a new window does not renew it. The flag keeps refusals out of the kernel's log.
 */
static struct ratelimit_state exec_cut_budget =
	RATELIMIT_STATE_INIT_FLAGS(exec_cut_budget, 10 * HZ, 64, RATELIMIT_MSG_ON_RELEASE);

static void free_entry(struct pc_entry_queue *queue, struct pc_queued_entry *entry)
{
	atomic_sub(entry->size, &queue->bytes);
	kfree(entry);
}

/* Dropping the last reference to a deleted file can take too long for the worker. */
static void release_paths(struct work_struct *work)
{
	struct pc_entry_queue *queue = container_of(work, struct pc_entry_queue, release_work);
	struct pc_queued_entry *entry, *next;

	llist_for_each_entry_safe(entry, next, llist_del_all(&queue->written), release_link) {
		path_put(&entry->path);
		free_entry(queue, entry);
		cond_resched();
	}
}

void pc_entry_queue_init(struct pc_entry_queue *queue, void (*wake_worker)(void))
{
	queue->wake_worker = wake_worker;
	pc_files_init(&queue->files);
	spin_lock_init(&queue->lock);
	pc_lock_set_class(&queue->lock, PC_LOCK_ENTRY_QUEUE);
	INIT_LIST_HEAD(&queue->ready);
	INIT_LIST_HEAD(&queue->awaiting_exec_cut);
	INIT_LIST_HEAD(&queue->held_tasks);
	INIT_WORK(&queue->release_work, release_paths);
}

static void free_entries(struct pc_entry_queue *queue, struct list_head *list)
{
	struct pc_queued_entry *entry, *next;

	list_for_each_entry_safe(entry, next, list, link) {
		if (!entry->path.dentry)
			free_entry(queue, entry);
		else if (llist_add(&entry->release_link, &queue->written))
			queue_work(system_highpri_wq, &queue->release_work);
	}
}

void pc_entry_queue_destroy(struct pc_entry_queue *queue)
{
	pc_entry_queue_exec_cut(queue, 0);
	free_entries(queue, &queue->ready);
	flush_work(&queue->release_work);
	pc_files_destroy(&queue->files);
}

void pc_entry_queue_fail(struct pc_entry_queue *queue)
{
	WRITE_ONCE(queue->failed, true);
}

struct pc_queued_entry *pc_entry_queue_alloc(struct pc_entry_queue *queue,
					     enum profcollect_record_type type, u64 time,
					     struct file *file, size_t extra)
{
	int size = kmalloc_size_roundup(sizeof(struct pc_queued_entry) + extra);
	struct pc_queued_entry *entry = NULL;
	int bytes;

	if (!READ_ONCE(queue->failed) && atomic_read(&queue->bytes) < MAX_BYTES)
		entry = kzalloc(size, GFP_NOWAIT | __GFP_NOWARN);
	if (entry && file)
		entry->file = pc_files_get(&queue->files, file, &entry->path);
	if (!entry || (file && !entry->file)) {
		kfree(entry);
		pc_entry_queue_fail(queue);
		return NULL;
	}
	entry->type = type;
	entry->size = size;
	entry->time = time;
	bytes = atomic_add_return(size, &queue->bytes);
	if (bytes >= WAKE_THRESHOLD && bytes - size < WAKE_THRESHOLD)
		queue->wake_worker();
	return entry;
}

static struct pc_moved_code *moved_code_of(struct pc_queued_entry *entry)
{
	return (struct pc_moved_code *)(entry + 1);
}

struct pc_moved_code *pc_entry_make_moved_code(struct pc_queued_entry *entry, struct file *file)
{
	/* The worker has to read the file, even if it has described the file before. */
	if (!entry->path.dentry) {
		entry->path = *file_user_path(file);
		path_get(&entry->path);
	}
	entry->is_moved_code = true;
	return moved_code_of(entry);
}

static void add_ready(struct pc_entry_queue *queue, struct pc_queued_entry *entry)
{
	bool first_path;

	scoped_guard(spinlock, &queue->lock) {
		first_path = entry->path.dentry && !queue->holds_paths;
		if (first_path)
			WRITE_ONCE(queue->holds_paths, true);
		list_add_tail(&entry->link, &queue->ready);
	}
	if (first_path)
		queue->wake_worker();
}

static bool hold_for_exec_cut(struct pc_entry_queue *queue, struct pc_queued_entry *entry,
			      u64 *cut_time)
{
	guard(spinlock)(&queue->lock);
	/* Joining a cut that another task has asked for costs nothing. */
	if (list_empty(&queue->awaiting_exec_cut) && !__ratelimit(&exec_cut_budget)) {
		atomic64_inc(&pc_stats.exec_cuts_refused);
		return false;
	}
	if (!pc_task_hold_current(&queue->held_tasks, cut_time))
		return false;
	list_add_tail(&entry->link, &queue->awaiting_exec_cut);
	return true;
}

void pc_entry_queue_add(struct pc_entry_queue *queue, struct pc_queued_entry *entry,
			enum pc_entry_timing timing)
{
	if (timing != PC_ENTRY_NOW &&
	    hold_for_exec_cut(queue, entry, timing == PC_ENTRY_AT_EXEC_CUT ? &entry->time : NULL))
		queue->wake_worker();
	else
		add_ready(queue, entry);
}

bool pc_entry_queue_needs_exec_cut(const struct pc_entry_queue *queue)
{
	return !list_empty(&queue->awaiting_exec_cut);
}

void pc_entry_queue_exec_cut(struct pc_entry_queue *queue, u64 now)
{
	guard(spinlock)(&queue->lock);
	pc_task_hold_release(&queue->held_tasks, now);
	list_splice_tail_init(&queue->awaiting_exec_cut, &queue->ready);
}

bool pc_entry_queue_is_long(const struct pc_entry_queue *queue)
{
	return atomic_read(&queue->bytes) >= WAKE_THRESHOLD;
}

bool pc_entry_queue_is_urgent(const struct pc_entry_queue *queue)
{
	return READ_ONCE(queue->holds_paths) || pc_entry_queue_is_long(queue);
}

static void describe_file(struct pc_files *files, struct pc_queued_entry *entry)
{
	bool is_map = entry->type == PROFCOLLECT_RECORD_MAPS;
	u64 offset = is_map ? le64_to_cpu(entry->map.offset) : 0;
	struct pc_binary binary = pc_files_describe(files, entry->file, &entry->path, offset);

	entry->rejected = binary.id == PROFCOLLECT_MAP_NAMELESS;
	if (!is_map)
		return;
	entry->map.file = cpu_to_le32(binary.id);
	entry->map.offset = cpu_to_le64(entry->rejected ? 0 : offset - binary.start);
}

/* Leaves @entry rejected unless its memory holds code of the file. */
static void describe_moved_code(struct pc_files *files, struct pc_queued_entry *entry)
{
	struct pc_moved_code *code = moved_code_of(entry);
	struct inode *inode = d_real_inode(entry->path.dentry);
	struct pc_binary binary =
		pc_files_describe(files, entry->file, &entry->path, code->neighbour_offset);
	const struct pc_contents contents = {
		inode, binary.start, min_t(u64, binary.end, i_size_read(inode)) - binary.start
	};
	u64 offset;

	entry->rejected = binary.id == PROFCOLLECT_MAP_NAMELESS ||
			  !pc_moved_code_match(code, &contents, &offset);
	if (entry->rejected)
		return;
	entry->map.file = cpu_to_le32(binary.id);
	entry->map.start = cpu_to_le64(code->start);
	entry->map.end = cpu_to_le64(code->end);
	entry->map.offset = cpu_to_le64(offset);
}

static void write_entry(struct pc_queued_entry *entry)
{
	const char *name;

	switch (entry->type) {
	case PROFCOLLECT_RECORD_THREADS:
		entry->thread.time = cpu_to_le64(entry->time);
		if (entry->rejected)
			memset(entry->thread.comm, 0, sizeof(entry->thread.comm));
		pc_record_add(entry->type, &entry->thread, sizeof(entry->thread));
		break;
	case PROFCOLLECT_RECORD_MAPS:
		entry->map.time = cpu_to_le64(entry->time);
		if (!entry->is_moved_code || !entry->rejected)
			pc_record_add(entry->type, &entry->map, sizeof(entry->map));
		break;
	default:
		name = entry->rejected ? "" : entry->process.name;
		entry->process.time = cpu_to_le64(entry->time);
		entry->process.name_size = cpu_to_le16(strlen(name) + 1);
		pc_record_add_named(entry->type, &entry->process, sizeof(entry->process), name);
	}
}

void pc_entry_queue_write(struct pc_entry_queue *queue)
{
	static const enum profcollect_record_type order[] = {
		PROFCOLLECT_RECORD_THREADS,
		PROFCOLLECT_RECORD_MAPS,
		PROFCOLLECT_RECORD_PROCESSES,
	};
	struct pc_queued_entry *entry;
	LIST_HEAD(list);

	might_sleep();
	scoped_guard(spinlock, &queue->lock) {
		list_splice_init(&queue->ready, &list);
		WRITE_ONCE(queue->holds_paths, false);
	}
	if (READ_ONCE(queue->failed))
		pc_record_abandon(PROFCOLLECT_LOSS_MAPS);

	list_for_each_entry(entry, &list, link) {
		if (entry->is_vdso)
			entry->map.file = cpu_to_le32(pc_binaries_vdso(&queue->files.binaries));
		else if (entry->is_moved_code)
			describe_moved_code(&queue->files, entry);
		else if (entry->file)
			describe_file(&queue->files, entry);
	}
	pc_binaries_flush(&queue->files.binaries);
	/*
	 * Write one type at a time, so that each type is batched into as few records as possible.
	 */
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		list_for_each_entry(entry, &list, link)
			if (entry->type == order[i])
				write_entry(entry);
		cond_resched();
	}
	free_entries(queue, &list);
}
