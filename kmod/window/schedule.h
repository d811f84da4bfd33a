/* SPDX-License-Identifier: GPL-2.0 */
/* Decides when there is a window. One worker records them, one at a time. */
#ifndef KMOD_WINDOW_SCHEDULE_H
#define KMOD_WINDOW_SCHEDULE_H

#include <linux/workqueue.h>

#include "window/window.h"

#define PC_WHY_RECORDING "busy: a recording is in progress"

int pc_schedule_init(void);
void pc_schedule_uninit(void);

/* Windows are recorded only between these two. Stopping ends the one in progress. */
void pc_schedule_start(void);
void pc_schedule_stop(void);

/* A knob has changed. */
void pc_schedule_update(void);
/* The "state" knob. */
const char *pc_schedule_state(void);

/* For work that has been queued on the worker. @started, if given, is called once it runs. */
void pc_schedule_queue(struct work_struct *work);
int pc_schedule_record(struct pc_window *window, void (*started)(void));

void pc_schedule_begin_recording(void (*resume)(void));
void pc_schedule_end_recording(void);
bool pc_schedule_recording_active(void);

/* Records a window and waits for its end. On error, sets @why. */
int pc_schedule_manual(u32 *number, const char **why);

/* The current task has begun a program that the filter accepts. Does not sleep. */
void pc_schedule_exec(void);

/* Holds the current task until pc_schedule_applaunch() has had the filter's verdict. */
void pc_schedule_hold_for_applaunch(void);
void pc_schedule_applaunch(pid_t pid, bool accepted);

#endif /* KMOD_WINDOW_SCHEDULE_H */
