/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tracker records, for one window, which address space each thread has and what is mapped in
 * it. Apart from init and uninit, only the worker calls these functions.
 */
#ifndef KMOD_TASKS_TRACKER_H
#define KMOD_TASKS_TRACKER_H

#include "tasks/entry_queue.h"

struct pc_tracker;

int pc_tracker_init(void);
void pc_tracker_uninit(void);

/*
 * Starts a tracker, or returns NULL. @wake_worker is called, in atomic context, when the entry
 * queue needs the worker.
 *
 * For trace, the tracker learns from sched_switch which tasks have run. For samples, it is told
 * with pc_tracker_add_sampled_task(), and it also writes PROCESSES entries. Two trackers that run
 * at the same time must have the same @provider.
 */
struct pc_tracker *pc_tracker_start(enum profcollect_provider provider, void (*wake_worker)(void));
/* Releases the held tasks. @tracker is freed later, once no probe can be using it. */
void pc_tracker_stop(struct pc_tracker *tracker);

struct pc_entry_queue *pc_tracker_queue(struct pc_tracker *tracker);
void pc_tracker_add_sampled_task(struct pc_tracker *tracker, pid_t tid);
/* Reports a copy that began at @time. Code that was unmapped before then needs no exec cut. */
void pc_tracker_note_copy(struct pc_tracker *tracker, u64 time);
/* Writes the entries that describe the tasks that have run so far, and their mappings. */
void pc_tracker_write(struct pc_tracker *tracker);

#endif /* KMOD_TASKS_TRACKER_H */
