/* SPDX-License-Identifier: GPL-2.0 */
/* What the probes have seen, on its way to the worker, which alone can sleep and write records. */
#ifndef KMOD_TASKS_ENTRY_QUEUE_H
#define KMOD_TASKS_ENTRY_QUEUE_H

#include "tasks/files.h"
#include "uapi/profcollect_record.h"

struct pc_queued_entry {
	struct list_head link;
	enum profcollect_record_type type;
	u64 time;
	/* What is mapped, or the task's executable. Its verdict decides whether names are kept. */
	struct pc_file *file;
	union {
		struct profcollect_map map;
		struct profcollect_thread thread;
		struct profcollect_process process;
	};
};

struct pc_entry_queue {
	struct pc_files files;
	void (*wake_worker)(void);
	/*
	 * Guards @ready and @awaiting_exec_cut, and keeps @held_tasks in step with the latter. Nests
	 * inside pc_space.lock and outside hold_lock: see core/lock_order.h.
	 */
	spinlock_t lock;
	struct list_head ready;
	struct list_head awaiting_exec_cut; /* those whose tasks wait for a cut */
	struct list_head held_tasks;
	atomic_t count;
	bool failed;
};

void pc_entry_queue_init(struct pc_entry_queue *queue, void (*wake_worker)(void));
void pc_entry_queue_destroy(struct pc_entry_queue *queue);

/* These four are for probes. Without a note the history has a hole, which ends the window. */
void pc_entry_queue_fail(struct pc_entry_queue *queue);
/* Zeroed, with @extra bytes after it. @file may be NULL. */
struct pc_queued_entry *pc_entry_queue_alloc(struct pc_entry_queue *queue,
					     enum profcollect_record_type type, u64 time,
					     struct pc_file *file, size_t extra);
void pc_entry_queue_add(struct pc_entry_queue *queue, struct pc_queued_entry *entry);
/* Holds the current task until the next cut, and moves the note to that time. */
void pc_entry_queue_add_at_exec_cut(struct pc_entry_queue *queue, struct pc_queued_entry *entry);

bool pc_entry_queue_needs_exec_cut(const struct pc_entry_queue *queue);
void pc_entry_queue_exec_cut(struct pc_entry_queue *queue, u64 now);
/* Whether they should be written without waiting for the next copy. */
bool pc_entry_queue_is_long(const struct pc_entry_queue *queue);
void pc_entry_queue_write(struct pc_entry_queue *queue);

#endif /* KMOD_TASKS_ENTRY_QUEUE_H */
