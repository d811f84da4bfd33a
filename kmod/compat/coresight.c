// SPDX-License-Identifier: GPL-2.0
/* The parts of compat/coresight.h that need private fields of the drivers. */
#include <linux/coresight-pmu.h>

#include "compat/coresight.h"
#include "coresight_layout.h"

#if !defined(HAVE_CORESIGHT_GET_MODE) && defined(HAVE_ETR)
#define MODE_SYSFS 1 /* CS_MODE_SYSFS, which 6.1 keeps private */

bool coresight_etr_in_sysfs_mode(struct coresight_device *csdev)
{
	u32 *mode = dev_get_drvdata(csdev->dev.parent) + OFFSET_tmc_drvdata_mode;

	static_assert(SIZE_tmc_drvdata_mode == sizeof(*mode));
	return READ_ONCE(*mode) == MODE_SYSFS;
}
#endif

#ifdef HAVE_CORESIGHT_FIXED_TRACE_IDS
void coresight_restore_trace_id(struct coresight_device *unit)
{
	u8 *id = dev_get_drvdata(unit->dev.parent) + OFFSET_etmv4_drvdata_trcid;

	static_assert(SIZE_etmv4_drvdata_trcid == sizeof(*id));
	*id = coresight_get_trace_id(source_ops(unit)->cpu_id(unit));
}
#endif
