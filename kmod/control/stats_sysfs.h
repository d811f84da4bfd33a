/* SPDX-License-Identifier: GPL-2.0 */
/* The files in /sys/kernel/profcollect/stats, one for each counter. */
#ifndef KMOD_CONTROL_STATS_SYSFS_H
#define KMOD_CONTROL_STATS_SYSFS_H

#include <linux/sysfs.h>

extern const struct attribute_group pc_stats_group;

#endif /* KMOD_CONTROL_STATS_SYSFS_H */
