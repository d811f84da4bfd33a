/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A queue of THREADS, MAPS and PROCESSES entries. The tracepoint probes add entries, and the worker
 * writes them to the ring, because that can sleep.
 */
#ifndef KMOD_TASKS_ENTRY_QUEUE_H
#define KMOD_TASKS_ENTRY_QUEUE_H

#include <linux/llist.h>
#include <linux/workqueue.h>

#include "tasks/files.h"
#include "tasks/moved_code.h"
#include "uapi/profcollect_record.h"

struct pc_queued_entry {
	union {
		struct list_head link;
		struct llist_node release_link;
	};
	enum profcollect_record_type type;
	u32 size; /* of the allocation */
	u64 time;
	/*
	 * The mapped file or the task's executable, if there is one. If the filter rejects this
	 * file, the entry is written without its name or file offset.
	 */
	struct pc_file *file;
	bool rejected; /* set by the worker */
	bool is_vdso;
	bool is_moved_code; /* a struct pc_moved_code follows the entry */
	struct path path; /* a reference to @file if the worker has yet to read it, or else zero */
	union {
		struct profcollect_map map;
		struct profcollect_thread thread;
		struct profcollect_process process;
	};
};

/* The last two hold the current task until the next exec cut. */
enum pc_entry_timing {
	PC_ENTRY_NOW,
	PC_ENTRY_AT_EXEC_CUT, /* the entry takes the time of the cut */
	PC_ENTRY_BEFORE_EXEC_CUT, /* the entry keeps its own time */
};

struct pc_entry_queue {
	struct pc_files files;
	void (*wake_worker)(void);
	/*
	 * Guards @ready and @awaiting_exec_cut, and keeps @held_tasks in step with the latter.
	 * Nests inside pc_space.lock and outside hold_lock: see core/lock_order.h.
	 */
	spinlock_t lock;
	struct list_head ready; /* entries that can be written */
	struct list_head awaiting_exec_cut; /* entries whose tasks are held for an exec cut */
	struct list_head held_tasks;
	bool holds_paths; /* an entry in @ready keeps a file system busy; guarded by @lock too */
	struct llist_head written; /* entries whose paths @release_work has yet to drop */
	struct work_struct release_work;
	atomic_t bytes; /* of allocated entries */
	bool failed; /* an entry is missing */
};

/* @queue must be zeroed. A probe calls @wake_worker when the queue needs the worker. */
void pc_entry_queue_init(struct pc_entry_queue *queue, void (*wake_worker)(void));
void pc_entry_queue_destroy(struct pc_entry_queue *queue);

/* The next four functions are for probes, and do not sleep. */

/* Reports that an entry is missing. The next pc_entry_queue_write() abandons the window. */
void pc_entry_queue_fail(struct pc_entry_queue *queue);
/*
 * Returns a zeroed entry with @extra bytes after it, or calls pc_entry_queue_fail() and returns
 * NULL. @file may be NULL. The caller must pass the entry to pc_entry_queue_add().
 */
struct pc_queued_entry *pc_entry_queue_alloc(struct pc_entry_queue *queue,
					     enum profcollect_record_type type, u64 time,
					     struct file *file, size_t extra);
/* Returns the extra bytes of a MAPS entry of @file, for the caller to fill in. */
struct pc_moved_code *pc_entry_make_moved_code(struct pc_queued_entry *entry, struct file *file);
/* If the task cannot be held, or the budget for cuts is spent, any @timing is PC_ENTRY_NOW. */
void pc_entry_queue_add(struct pc_entry_queue *queue, struct pc_queued_entry *entry,
			enum pc_entry_timing timing);

bool pc_entry_queue_needs_exec_cut(const struct pc_entry_queue *queue);
/* Releases the held tasks, and makes their entries ready with the time @now. Does not sleep. */
void pc_entry_queue_exec_cut(struct pc_entry_queue *queue, u64 now);
/* Returns whether the entries take so much memory that no more should be added before a write. */
bool pc_entry_queue_is_long(const struct pc_entry_queue *queue);
/* Returns whether the entries should be written now, without waiting for the next copy. */
bool pc_entry_queue_is_urgent(const struct pc_entry_queue *queue);
/* Writes and frees the ready entries, after the FILES entries that they refer to. */
void pc_entry_queue_write(struct pc_entry_queue *queue);

#endif /* KMOD_TASKS_ENTRY_QUEUE_H */
