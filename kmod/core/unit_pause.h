/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pauses the current CPU's trace unit, for which the drivers have no interface in sysfs mode.
 * Preemption must be off from the pause until the unit resumes.
 */
#ifndef KMOD_CORE_UNIT_PAUSE_H
#define KMOD_CORE_UNIT_PAUSE_H

#include <linux/types.h>

struct coresight_device;

/* @unit is enabled in sysfs mode. It must be replaced by NULL before it is disabled. */
void pc_unit_allow_pause(int cpu, struct coresight_device *unit, bool is_ete);
/* Returns false, and does nothing, if no such unit is tracing this CPU. */
bool pc_unit_pause(void);
/* The trace goes on with a synchronisation. */
void pc_unit_resume(void);

#endif /* KMOD_CORE_UNIT_PAUSE_H */
