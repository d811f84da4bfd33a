/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads and writes the sysfs attributes of a CoreSight device by calling their show() and store()
 * functions. The drivers offer no other interface for their settings. Both functions may sleep.
 */
#ifndef KMOD_ETM_ATTRIBUTE_H
#define KMOD_ETM_ATTRIBUTE_H

#include <linux/coresight.h>

int pc_attribute_write(struct coresight_device *csdev, const char *name, u32 value);
/* Returns 0 if the device has no such attribute, or if the attribute cannot be read. */
u32 pc_attribute_read(struct coresight_device *csdev, const char *name);

#endif /* KMOD_ETM_ATTRIBUTE_H */
