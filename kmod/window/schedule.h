/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scheduler decides when a window starts. It owns the worker, an ordered workqueue that runs
 * one window at a time.
 */
#ifndef KMOD_WINDOW_SCHEDULE_H
#define KMOD_WINDOW_SCHEDULE_H

#include <linux/workqueue.h>

#include "window/window.h"

#define PC_WHY_RECORDING "busy: a recording is in progress"

int pc_schedule_init(void);
void pc_schedule_uninit(void);

/* Windows run only between these two calls. Stopping ends the current window and waits for it. */
void pc_schedule_start(void);
void pc_schedule_stop(void);

/* Applies the knobs after one has changed. */
void pc_schedule_update(void);
/* Returns the text of the "state" file: a constant "keyword: sentence". May sleep. */
const char *pc_schedule_state(void);

/* Queues @work on the worker. */
void pc_schedule_queue(struct work_struct *work);
/*
 * Runs @window to its end. Call this only from a work item on the worker. @started may be NULL, and
 * is otherwise called once collection has started. Returns an error, with @window->why set, if the
 * window could not start or a recording could not continue.
 */
int pc_schedule_record(struct pc_window *window, void (*started)(void));

/*
 * Between these two calls a recording is active: the current automatic window ends, no other
 * starts, and manual windows are refused. A suspend cancels the recording's window. @resume is
 * called afterwards, with no lock of the module held, and may still be called just after the end.
 */
void pc_schedule_begin_recording(void (*resume)(void));
void pc_schedule_end_recording(void);
bool pc_schedule_recording_active(void);

/*
 * Runs a manual window and waits for its end. Sets @number to the window's number, or @why on
 * error. A fatal signal ends the window early.
 */
int pc_schedule_manual(u32 *number, const char **why);

/*
 * Triggers a window for the exec of the current task, and holds the task if a window is starting.
 * Does not sleep.
 */
void pc_schedule_exec(void);

/*
 * Holds the current task until pc_schedule_applaunch(), or until the window that then starts is
 * running. Does not sleep.
 */
void pc_schedule_hold_for_applaunch(void);
/* Triggers a window for the app launch of @pid on @cpu, if the filter has @accepted its executable. */
void pc_schedule_applaunch(pid_t pid, int cpu, bool accepted);

#endif /* KMOD_WINDOW_SCHEDULE_H */
