/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The probes that trigger a window at an exec, or at an app launch. An Android app is forked
 * without an exec, so its launch is recognised by the process renaming itself.
 */
#ifndef KMOD_WINDOW_TRIGGER_H
#define KMOD_WINDOW_TRIGGER_H

int pc_trigger_init(void);
void pc_trigger_uninit(void);

#endif /* KMOD_WINDOW_TRIGGER_H */
