/* SPDX-License-Identifier: GPL-2.0 */
/* Follows, for one window, which thread has what mapped. */
#ifndef KMOD_TASKS_TRACKER_H
#define KMOD_TASKS_TRACKER_H

#include "tasks/entry_queue.h"

struct pc_tracker;

int pc_tracker_init(void);
void pc_tracker_uninit(void);

/*
 * For trace it watches the scheduler to learn who ran. For samples it is told, with
 * pc_tracker_add_sampled_task(), and also records the full names of processes. Two that overlap must have
 * the same provider.
 */
struct pc_tracker *pc_tracker_start(enum profcollect_provider provider, void (*wake_worker)(void));
/* Frees it later, once its probes have finished. */
void pc_tracker_stop(struct pc_tracker *tracker);

struct pc_entry_queue *pc_tracker_queue(struct pc_tracker *tracker);
void pc_tracker_add_sampled_task(struct pc_tracker *tracker, pid_t tid);
/* Writes the records that describe whoever has run so far. */
void pc_tracker_write(struct pc_tracker *tracker);

#endif /* KMOD_TASKS_TRACKER_H */
