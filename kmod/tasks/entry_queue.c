// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "core/lock_order.h"
#include "core/record.h"
#include "tasks/entry_queue.h"
#include "tasks/task_hold.h"

#define MAX_ENTRIES (256 << 10)
#define WAKE_THRESHOLD (MAX_ENTRIES / 16)

void pc_entry_queue_init(struct pc_entry_queue *queue, void (*wake_worker)(void))
{
	queue->wake_worker = wake_worker;
	pc_files_init(&queue->files);
	spin_lock_init(&queue->lock);
	pc_lock_set_class(&queue->lock, PC_LOCK_ENTRY_QUEUE);
	INIT_LIST_HEAD(&queue->ready);
	INIT_LIST_HEAD(&queue->awaiting_exec_cut);
	INIT_LIST_HEAD(&queue->held_tasks);
}

static void free_entries(struct pc_entry_queue *queue, struct list_head *list)
{
	struct pc_queued_entry *entry, *next;

	list_for_each_entry_safe(entry, next, list, link) {
		atomic_dec(&queue->count);
		kfree(entry);
	}
}

void pc_entry_queue_destroy(struct pc_entry_queue *queue)
{
	pc_entry_queue_exec_cut(queue, 0);
	free_entries(queue, &queue->ready);
	pc_files_destroy(&queue->files);
}

void pc_entry_queue_fail(struct pc_entry_queue *queue)
{
	WRITE_ONCE(queue->failed, true);
}

struct pc_queued_entry *pc_entry_queue_alloc(struct pc_entry_queue *queue,
					     enum profcollect_record_type type, u64 time,
					     struct pc_file *file, size_t extra)
{
	struct pc_queued_entry *entry = NULL;

	if (atomic_read(&queue->count) < MAX_ENTRIES)
		entry = kzalloc(sizeof(*entry) + extra, GFP_NOWAIT | __GFP_NOWARN);
	if (!entry) {
		pc_entry_queue_fail(queue);
		return NULL;
	}
	entry->type = type;
	entry->time = time;
	entry->file = file;
	if (atomic_inc_return(&queue->count) == WAKE_THRESHOLD)
		queue->wake_worker();
	return entry;
}

void pc_entry_queue_add(struct pc_entry_queue *queue, struct pc_queued_entry *entry)
{
	guard(spinlock)(&queue->lock);
	list_add_tail(&entry->link, &queue->ready);
}

void pc_entry_queue_add_at_exec_cut(struct pc_entry_queue *queue, struct pc_queued_entry *entry)
{
	scoped_guard(spinlock, &queue->lock) {
		bool held = pc_task_hold_current(&queue->held_tasks, &entry->time);

		list_add_tail(&entry->link, held ? &queue->awaiting_exec_cut : &queue->ready);
	}
	queue->wake_worker();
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
	return atomic_read(&queue->count) >= WAKE_THRESHOLD;
}

static void write_entry(struct pc_queued_entry *entry)
{
	bool rejected = entry->file && !pc_file_id(entry->file);
	const char *name;

	switch (entry->type) {
	case PROFCOLLECT_RECORD_THREADS:
		entry->thread.time = cpu_to_le64(entry->time);
		if (rejected)
			memset(entry->thread.comm, 0, sizeof(entry->thread.comm));
		pc_record_add(entry->type, &entry->thread, sizeof(entry->thread));
		break;
	case PROFCOLLECT_RECORD_MAPS:
		entry->map.time = cpu_to_le64(entry->time);
		if (entry->file)
			entry->map.file = cpu_to_le32(pc_file_id(entry->file));
		if (rejected)
			entry->map.offset = 0;
		pc_record_add(entry->type, &entry->map, sizeof(entry->map));
		break;
	default:
		name = rejected ? "" : entry->process.name;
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
	scoped_guard(spinlock, &queue->lock)
		list_splice_init(&queue->ready, &list);
	if (READ_ONCE(queue->failed))
		pc_record_abandon(PROFCOLLECT_LOSS_MAPS);

	list_for_each_entry(entry, &list, link)
		if (entry->file)
			pc_files_describe(&queue->files, entry->file);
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
