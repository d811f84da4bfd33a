/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a recording: consecutive windows with no pause between them, until it is stopped. */
#ifndef KMOD_WINDOW_RECORDING_H
#define KMOD_WINDOW_RECORDING_H

#include "window/window.h"

void pc_recording_init(void);

/*
 * Starts a recording with the trigger, process and overrides in @settings, and waits until it is
 * running. Unless @target is 0, only that process of the initial PID namespace and its descendants
 * are recorded. Sets @first_seq to the number of its first record, or @why on error.
 */
int pc_recording_start(const struct pc_window *settings, pid_t target, u64 *first_seq,
		       const char **why);
/*
 * Stops the recording, and waits until its last window is readable. Returns -ENOENT if none was
 * started, or the error that had already ended it. Sets @why on error.
 */
int pc_recording_stop(const char **why);
/* Returns the number that follows the last record of the recording that was last stopped. */
u64 pc_recording_end_seq(void);

#endif /* KMOD_WINDOW_RECORDING_H */
