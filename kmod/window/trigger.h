/* SPDX-License-Identifier: GPL-2.0 */
/* The events that start windows: exec, and the renaming of a launched app. */
#ifndef KMOD_WINDOW_TRIGGER_H
#define KMOD_WINDOW_TRIGGER_H

int pc_trigger_init(void);
void pc_trigger_uninit(void);

#endif /* KMOD_WINDOW_TRIGGER_H */
