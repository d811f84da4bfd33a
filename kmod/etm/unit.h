/* SPDX-License-Identifier: GPL-2.0 */
/* An ETMv4 or ETE trace unit, set to trace user space with thread IDs. */
#ifndef KMOD_ETM_UNIT_H
#define KMOD_ETM_UNIT_H

#include <linux/coresight.h>

#include "uapi/profcollect_record.h"

/* NULL if it can be used, else a "keyword: sentence". Its CPU must be online. */
const char *pc_unit_why_unusable(struct coresight_device *unit);
/* It is left reset by pc_unit_disable(), since its settings cannot be read back. */
int pc_unit_enable(struct coresight_device *unit, struct coresight_device *sink);
void pc_unit_disable(struct coresight_device *unit);
/* Fills in the registers of one that is enabled. */
void pc_unit_describe(struct coresight_device *unit, struct profcollect_source *source);

#endif /* KMOD_ETM_UNIT_H */
