// SPDX-License-Identifier: GPL-2.0
#include <linux/amba/bus.h>
#include <linux/module.h>
#include <linux/platform_device.h>

#include "etm/devices.h"

static int get_if_coresight(struct device *dev, void *data)
{
	struct device **found = data;

	if (!dev->bus || strcmp(dev->bus->name, "coresight"))
		return 0;
	*found = get_device(dev);
	return 1;
}

/*
 * The CoreSight drivers cannot be unbound through sysfs, so a device stays registered for as long
 * as we hold a reference to its driver's module.
 */
static int add_device(struct pc_devices *devices, struct device *parent, struct device *dev)
{
	struct coresight_device **array;

	/* Waits for the parent's probe, during which @dev is not fully initialised. */
	guard(device)(parent);
	if (!device_is_registered(dev) || !parent->driver)
		return 0;
	array = krealloc_array(devices->array, devices->count + 1, sizeof(*array), GFP_KERNEL);
	if (!array)
		return -ENOMEM;
	devices->array = array;
	if (try_module_get(parent->driver->owner)) {
		get_device(dev);
		array[devices->count++] = to_coresight_device(dev);
	}
	return 0;
}

static int add_coresight_child(struct device *parent, void *devices)
{
	struct device *dev __free(put_device) = NULL;

	device_for_each_child(parent, &dev, get_if_coresight);
	return dev ? add_device(devices, parent, dev) : 0;
}

int pc_devices_get(struct pc_devices *devices)
{
	int err;

	*devices = (struct pc_devices){};
	/* The CoreSight bus is not exported, but its devices have AMBA or platform parents. */
	err = bus_for_each_dev(&amba_bustype, NULL, devices, add_coresight_child);
	if (!err)
		err = bus_for_each_dev(&platform_bus_type, NULL, devices, add_coresight_child);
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

bool pc_devices_in_use(const struct pc_devices *devices)
{
	pc_devices_for_each(csdev, devices)
		if (coresight_get_mode(csdev) ||
		    (pc_device_is_sink(csdev) && csdev->sysfs_sink_activated))
			return true;
	return false;
}
