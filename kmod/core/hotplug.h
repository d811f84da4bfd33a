/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Notices CPUs that go offline or come online. A provider cannot follow such a change as it
 * happens, because disabling a trace unit from a hotplug callback deadlocks. So the worker uses a
 * provider only with hotplug disabled, and closes it soon after a change.
 */
#ifndef KMOD_CORE_HOTPLUG_H
#define KMOD_CORE_HOTPLUG_H

#include <linux/cpumask.h>

/* @wake_worker is called during each change. */
int pc_hotplug_init(void (*wake_worker)(void));
void pc_hotplug_uninit(void);

/* Call these two with hotplug disabled. */
void pc_hotplug_forget_changes(void);
const struct cpumask *pc_hotplug_changed_cpus(void);

#endif /* KMOD_CORE_HOTPLUG_H */
