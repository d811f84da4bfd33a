/* SPDX-License-Identifier: GPL-2.0 */
/* The directory /sys/kernel/profcollect, and a module parameter for each knob in it. */
#ifndef KMOD_CONTROL_SYSFS_H
#define KMOD_CONTROL_SYSFS_H

int pc_sysfs_init(void);
void pc_sysfs_uninit(void);

#endif /* KMOD_CONTROL_SYSFS_H */
