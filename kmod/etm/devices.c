// SPDX-License-Identifier: GPL-2.0
#include <linux/amba/bus.h>
#include <linux/module.h>
#include <linux/platform_device.h>

#include "etm/devices.h"

static int is_coresight(struct device *dev, void *unused)
{
	return dev->bus && !strcmp(dev->bus->name, "coresight");
}

/*
 * The CoreSight drivers cannot be unbound through sysfs, so a device stays registered for as long
 * as we hold a reference to its driver's module.
 */
static int add_device(struct device *dev, void *data)
{
	struct pc_devices *devices = data;
	struct coresight_device **array;

	if (!is_coresight(dev, NULL) || !device_is_registered(dev) || !dev->parent->driver)
		return 0;
	array = krealloc_array(devices->array, devices->count + 1, sizeof(*array), GFP_KERNEL);
	if (!array)
		return -ENOMEM;
	devices->array = array;
	if (try_module_get(dev->parent->driver->owner)) {
		get_device(dev);
		array[devices->count++] = to_coresight_device(dev);
	}
	return 0;
}

/* Most parents have one CoreSight device, but one parent has the TRBEs of all CPUs. */
static int add_coresight_children(struct device *parent, void *devices)
{
	if (!device_for_each_child(parent, NULL, is_coresight))
		return 0;
	/* Waits for the parent's probe, during which its children are not fully initialised. */
	guard(device)(parent);
	return device_for_each_child(parent, devices, add_device);
}

int pc_devices_get(struct pc_devices *devices)
{
	int err;

	*devices = (struct pc_devices){};
	/* The CoreSight bus is not exported, but its devices have AMBA or platform parents. */
	err = bus_for_each_dev(&amba_bustype, NULL, devices, add_coresight_children);
	if (!err)
		err = bus_for_each_dev(&platform_bus_type, NULL, devices, add_coresight_children);
	if (err)
		pc_devices_put(devices);
	return err;
}

void pc_devices_put(struct pc_devices *devices)
{
	pc_devices_for_each(csdev, devices) {
		struct module *driver = csdev->dev.parent->driver->owner;

		put_device(&csdev->dev);
		module_put(driver);
	}
	kfree(devices->array);
}

bool pc_devices_contain(const struct pc_devices *devices, const struct coresight_device *wanted)
{
	pc_devices_for_each(csdev, devices)
		if (csdev == wanted)
			return true;
	return false;
}
