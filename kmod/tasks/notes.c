// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "core/record.h"
#include "tasks/hold.h"
#include "tasks/notes.h"

#define MOST_NOTES (256 << 10)
#define MANY_NOTES (MOST_NOTES / 16)

void pc_notes_init(struct pc_notes *notes, void (*wake_worker)(void))
{
	notes->wake_worker = wake_worker;
	spin_lock_init(&notes->files.lock);
	spin_lock_init(&notes->lock);
	INIT_LIST_HEAD(&notes->ready);
	INIT_LIST_HEAD(&notes->timeless);
	INIT_LIST_HEAD(&notes->holds);
}

static void free_notes(struct pc_notes *notes, struct list_head *list)
{
	struct pc_note *note, *next;

	list_for_each_entry_safe(note, next, list, link) {
		atomic_dec(&notes->count);
		kfree(note);
	}
}

void pc_notes_clear(struct pc_notes *notes)
{
	pc_notes_cut(notes, 0);
	free_notes(notes, &notes->ready);
	pc_files_clear(&notes->files);
}

void pc_notes_fail(struct pc_notes *notes)
{
	WRITE_ONCE(notes->failed, true);
}

struct pc_note *pc_note_new(struct pc_notes *notes, enum profcollect_record_type type, u64 time,
			    struct pc_file *file, size_t extra)
{
	struct pc_note *note = NULL;

	if (atomic_read(&notes->count) < MOST_NOTES)
		note = kzalloc(sizeof(*note) + extra, GFP_NOWAIT | __GFP_NOWARN);
	if (!note) {
		pc_notes_fail(notes);
		return NULL;
	}
	note->type = type;
	note->time = time;
	note->file = file;
	if (atomic_inc_return(&notes->count) == MANY_NOTES)
		notes->wake_worker();
	return note;
}

void pc_notes_add(struct pc_notes *notes, struct pc_note *note)
{
	guard(spinlock)(&notes->lock);
	list_add_tail(&note->link, &notes->ready);
}

void pc_notes_add_at_cut(struct pc_notes *notes, struct pc_note *note)
{
	scoped_guard(spinlock, &notes->lock) {
		bool held = pc_hold_current(&notes->holds, &note->time);

		list_add_tail(&note->link, held ? &notes->timeless : &notes->ready);
	}
	notes->wake_worker();
}

bool pc_notes_need_cut(const struct pc_notes *notes)
{
	return !list_empty(&notes->timeless);
}

void pc_notes_cut(struct pc_notes *notes, u64 now)
{
	guard(spinlock)(&notes->lock);
	pc_hold_release(&notes->holds, now);
	list_splice_tail_init(&notes->timeless, &notes->ready);
}

bool pc_notes_pile_up(const struct pc_notes *notes)
{
	return atomic_read(&notes->count) >= MANY_NOTES;
}

static void write_note(struct pc_note *note)
{
	bool rejected = note->file && !pc_file_id(note->file);
	const char *name;

	switch (note->type) {
	case PROFCOLLECT_RECORD_THREADS:
		note->thread.time = cpu_to_le64(note->time);
		if (rejected)
			memset(note->thread.comm, 0, sizeof(note->thread.comm));
		pc_record_add(note->type, &note->thread, sizeof(note->thread));
		break;
	case PROFCOLLECT_RECORD_MAPS:
		note->map.time = cpu_to_le64(note->time);
		if (note->file)
			note->map.file = cpu_to_le32(pc_file_id(note->file));
		if (rejected)
			note->map.offset = 0;
		pc_record_add(note->type, &note->map, sizeof(note->map));
		break;
	default:
		name = rejected ? "" : note->process.name;
		note->process.time = cpu_to_le64(note->time);
		note->process.name_size = cpu_to_le16(strlen(name) + 1);
		pc_record_add_named(note->type, &note->process, sizeof(note->process), name);
	}
}

void pc_notes_write(struct pc_notes *notes)
{
	static const enum profcollect_record_type order[] = {
		PROFCOLLECT_RECORD_THREADS,
		PROFCOLLECT_RECORD_MAPS,
		PROFCOLLECT_RECORD_PROCESSES,
	};
	struct pc_note *note;
	LIST_HEAD(list);

	scoped_guard(spinlock, &notes->lock)
		list_splice_init(&notes->ready, &list);
	if (READ_ONCE(notes->failed))
		pc_record_abandon(PROFCOLLECT_LOSS_MAPS);

	list_for_each_entry(note, &list, link)
		if (note->file)
			pc_files_name(&notes->files, note->file);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		list_for_each_entry(note, &list, link)
			if (note->type == order[i])
				write_note(note);
		cond_resched();
	}
	free_notes(notes, &list);
}
