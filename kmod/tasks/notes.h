/* SPDX-License-Identifier: GPL-2.0 */
/* What the probes have seen, on its way to the worker, which alone can sleep and write records. */
#ifndef KMOD_TASKS_NOTES_H
#define KMOD_TASKS_NOTES_H

#include "tasks/files.h"
#include "uapi/profcollect_record.h"

struct pc_note {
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

struct pc_notes {
	struct pc_files files;
	void (*wake_worker)(void);
	spinlock_t lock; /* guards the next three; inside a space's lock */
	struct list_head ready;
	struct list_head timeless; /* those whose tasks wait for a cut */
	struct list_head holds;
	atomic_t count;
	bool failed;
};

void pc_notes_init(struct pc_notes *notes, void (*wake_worker)(void));
void pc_notes_clear(struct pc_notes *notes);

/* These four are for probes. Without a note the history has a hole, which ends the window. */
void pc_notes_fail(struct pc_notes *notes);
/* Zeroed, with @extra bytes after it. @file may be NULL. */
struct pc_note *pc_note_new(struct pc_notes *notes, enum profcollect_record_type type, u64 time,
			    struct pc_file *file, size_t extra);
void pc_notes_add(struct pc_notes *notes, struct pc_note *note);
/* Holds the current task until the next cut, and moves the note to that time. */
void pc_notes_add_at_cut(struct pc_notes *notes, struct pc_note *note);

bool pc_notes_need_cut(const struct pc_notes *notes);
void pc_notes_cut(struct pc_notes *notes, u64 now);
/* Whether they should be written without waiting for the next copy. */
bool pc_notes_pile_up(const struct pc_notes *notes);
void pc_notes_write(struct pc_notes *notes);

#endif /* KMOD_TASKS_NOTES_H */
