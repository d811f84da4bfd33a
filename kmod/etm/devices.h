/* SPDX-License-Identifier: GPL-2.0 */
/* Lists the CoreSight devices that the drivers have probed, and keeps them from going away. */
#ifndef KMOD_ETM_DEVICES_H
#define KMOD_ETM_DEVICES_H

#include "compat/coresight.h"

/* Holds a reference to each device, and to the module of its driver. */
struct pc_devices {
	struct coresight_device **array;
	size_t count;
};

#define pc_devices_for_each(csdev, devices)                              \
	for (struct coresight_device **each_ = (devices)->array, *csdev; \
	     each_ < (devices)->array + (devices)->count && (csdev = *each_); each_++)

static inline bool pc_device_is_sink(const struct coresight_device *csdev)
{
	return csdev->type == CORESIGHT_DEV_TYPE_SINK || csdev->type == CORESIGHT_DEV_TYPE_LINKSINK;
}

/* Fills in @devices. Returns 0, or -ENOMEM with no reference held. May sleep. */
int pc_devices_get(struct pc_devices *devices);
void pc_devices_put(struct pc_devices *devices);

/* Does not dereference @wanted, which may therefore be NULL or a device that has been freed. */
bool pc_devices_contain(const struct pc_devices *devices, const struct coresight_device *wanted);

#endif /* KMOD_ETM_DEVICES_H */
