/* SPDX-License-Identifier: GPL-2.0 */
/* Checks, configures and describes an ETMv4 or ETE trace unit. */
#ifndef KMOD_ETM_UNIT_H
#define KMOD_ETM_UNIT_H

#include <linux/coresight.h>

#include "uapi/profcollect_record.h"

/* What a trace unit reports besides thread IDs, which it always does. */
struct pc_unit_config {
	bool user;
	bool kernel;
	bool timestamps;
	/* The drivers offer these three only in sysfs mode. */
	bool sparse_timestamps; /* only at exceptions and synchronisations, unless @timestamps */
	u32 sync_period; /* bytes; rounded down to a power of two */
	bool allow_stalls;
};

/*
 * Returns NULL if @unit can be used, and otherwise a "keyword: sentence". The CPU of @unit must be
 * online.
 */
const char *pc_unit_why_unusable(struct coresight_device *unit);

/*
 * Configures @unit, and enables the path from @unit to @sink in the drivers' sysfs mode. Returns
 * -EBUSY if another user or a debugger has a device on the path, -ENOSPC if no trace ID is free,
 * and -ENODEV if the driver's private fields are not where they should be.
 */
int pc_unit_enable_sysfs(struct coresight_device *unit, struct coresight_device *sink,
			 const struct pc_unit_config *config);
/* Also resets @unit. Its earlier settings cannot be restored, because they cannot be read back. */
void pc_unit_disable_sysfs(struct coresight_device *unit);

bool pc_unit_is_ete(const struct coresight_device *unit);
/* Returns whether the driver saves and restores @unit when its CPU powers down. */
bool pc_unit_survives_idle(const struct coresight_device *unit);

/* The rest need @unit to be enabled. */
bool pc_unit_lost_power(struct coresight_device *unit);
u8 pc_unit_trace_id(struct coresight_device *unit); /* in sysfs mode */
/* Fills in every register but the trace ID. */
void pc_unit_read_registers(struct coresight_device *unit, struct profcollect_source *source);

#endif /* KMOD_ETM_UNIT_H */
