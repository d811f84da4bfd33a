/* SPDX-License-Identifier: GPL-2.0 */
/* A recording: windows with no pause between them, for as long as the drainer wants them. */
#ifndef KMOD_WINDOW_RECORDING_H
#define KMOD_WINDOW_RECORDING_H

#include "window/window.h"

void pc_recording_init(void);

/* Returns once it runs, with the number of its first record. On error, these two set @why. */
int pc_recording_start(const struct pc_window *settings, u64 *first_seq, const char **why);
/* Returns once its last window can be read. */
int pc_recording_stop(const char **why);
/* The number after the last record of the one that has stopped. */
u64 pc_recording_end_seq(void);

#endif /* KMOD_WINDOW_RECORDING_H */
