/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pauses an enabled trace unit, for which the drivers have no interface in sysfs mode. Both
 * functions must run on the unit's CPU, with interrupts off from the first to the second.
 */
#ifndef KMOD_ETM_PAUSE_H
#define KMOD_ETM_PAUSE_H

#include <linux/coresight.h>

/* Returns false, and does nothing, if @unit was not tracing. */
bool pc_unit_pause(struct coresight_device *unit);
/* The trace goes on with a synchronisation. */
void pc_unit_resume(struct coresight_device *unit);

#endif /* KMOD_ETM_PAUSE_H */
