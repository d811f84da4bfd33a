// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel module for the board's tests. While it is loaded, the CoreSight drivers look as they do
 * on machines that QEMU cannot imitate.
 */
#include <linux/amba/bus.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/slab.h>

#define MAX_TRACE_IDS 128

/* From the CoreSight core's private header. Linux 6.1 has neither function. */
int coresight_trace_id_get_system_id(void);
void coresight_trace_id_put_system_id(int id);

static bool rename;
module_param(rename, bool, 0);
MODULE_PARM_DESC(rename, "Name the devices as a vendor's kernel does, such as coresight-tmc-etr0");

static unsigned int trace_ids;
module_param(trace_ids, uint, 0);
MODULE_PARM_DESC(trace_ids, "Leave only this many trace IDs, as if other CPUs had the rest");

struct renamed {
	struct list_head link;
	struct device *dev;
	char old_name[32];
};

static LIST_HEAD(renamed_devices);
static int taken_ids[MAX_TRACE_IDS];
static unsigned int nr_taken_ids;

static int rename_device(struct device *dev, void *unused)
{
	struct renamed *renamed;
	char name[48];

	if (!dev->bus || strcmp(dev->bus->name, "coresight"))
		return 0;
	renamed = kzalloc(sizeof(*renamed), GFP_KERNEL);
	if (!renamed)
		return -ENOMEM;
	renamed->dev = get_device(dev);
	strscpy(renamed->old_name, dev_name(dev), sizeof(renamed->old_name));
	list_add(&renamed->link, &renamed_devices);
	snprintf(name, sizeof(name), "coresight-%s", renamed->old_name);
	strreplace(name, '_', '-');
	return device_rename(dev, name);
}

static int rename_children(struct device *parent, void *unused)
{
	return device_for_each_child(parent, NULL, rename_device);
}

static void return_ids(unsigned int count)
{
	void (*put)(int id) = symbol_get(coresight_trace_id_put_system_id);

	if (!put)
		return;
	while (count-- && nr_taken_ids)
		put(taken_ids[--nr_taken_ids]);
	symbol_put(coresight_trace_id_put_system_id);
}

static int take_ids(void)
{
	int (*get)(void) = symbol_get(coresight_trace_id_get_system_id);
	int id;

	if (!get)
		return -EOPNOTSUPP;
	while (nr_taken_ids < MAX_TRACE_IDS && (id = get()) > 0)
		taken_ids[nr_taken_ids++] = id;
	symbol_put(coresight_trace_id_get_system_id);
	return_ids(trace_ids);
	return 0;
}

static void undo(void)
{
	struct renamed *renamed, *next;

	return_ids(nr_taken_ids);
	list_for_each_entry_safe(renamed, next, &renamed_devices, link) {
		device_rename(renamed->dev, renamed->old_name);
		put_device(renamed->dev);
		kfree(renamed);
	}
}

static int __init quirks_init(void)
{
	int err = trace_ids ? take_ids() : 0;

	if (!err && rename)
		err = bus_for_each_dev(&amba_bustype, NULL, NULL, rename_children);
	if (!err && rename)
		err = bus_for_each_dev(&platform_bus_type, NULL, NULL, rename_children);
	if (err)
		undo();
	return err;
}

module_init(quirks_init);
module_exit(undo);

MODULE_DESCRIPTION("Gives the virtual board the quirks of other machines");
MODULE_LICENSE("GPL");
