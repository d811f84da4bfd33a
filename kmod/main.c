// SPDX-License-Identifier: GPL-2.0
/* Initialises and removes the parts of the module. See Documentation/module.md. */
#include <linux/module.h>

#include "control/netlink.h"
#include "control/sysfs.h"
#include "core/hotplug.h"
#include "core/record.h"
#include "core/ring.h"
#include "tasks/filter.h"
#include "tasks/target.h"
#include "tasks/task_hold.h"
#include "tasks/tracker.h"
#include "text/texts.h"
#include "window/recording.h"
#include "window/schedule.h"
#include "window/trigger.h"
#include "window/window.h"

static int __init profcollect_init(void)
{
	int err;

	pc_ring_init();
	pc_task_hold_init();
	pc_window_init(pc_netlink_notify);
	pc_recording_init();
	err = pc_record_init();
	if (err)
		return err;
	err = pc_tracker_init();
	if (err)
		goto uninit_record;
	err = pc_hotplug_init(pc_window_wake);
	if (err)
		goto uninit_tracker;
	err = pc_schedule_init();
	if (err)
		goto uninit_hotplug;
	err = pc_sysfs_init();
	if (err)
		goto uninit_schedule;
	err = pc_netlink_init();
	if (err)
		goto uninit_sysfs;
	err = pc_trigger_init();
	if (err)
		goto uninit_netlink;
	pc_schedule_start();
	return 0;

uninit_netlink:
	pc_netlink_uninit();
	pc_target_clear();
	pc_filter_clear();
uninit_sysfs:
	pc_sysfs_uninit();
uninit_schedule:
	pc_schedule_uninit();
	pc_texts_uninit();
uninit_hotplug:
	pc_hotplug_uninit();
uninit_tracker:
	pc_tracker_uninit();
uninit_record:
	pc_record_uninit();
	return err;
}

static void __exit profcollect_exit(void)
{
	/*
	 * Stop windows first: unregistering the netlink family waits for its requests, and a TRACE
	 * request waits for its window to end.
	 */
	pc_schedule_stop();
	pc_trigger_uninit();
	pc_netlink_uninit();
	pc_target_clear();
	pc_filter_clear();
	pc_sysfs_uninit();
	pc_schedule_uninit();
	pc_texts_uninit();
	pc_hotplug_uninit();
	pc_tracker_uninit();
	pc_record_uninit();
	pc_ring_uninit();
	pc_task_hold_uninit();
}

module_init(profcollect_init);
module_exit(profcollect_exit);

MODULE_DESCRIPTION("Always-on profile collection");
MODULE_LICENSE("GPL");
MODULE_SOFTDEP("pre: lz4 coresight-tmc coresight-funnel coresight-replicator coresight-etm4x");
