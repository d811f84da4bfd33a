// SPDX-License-Identifier: GPL-2.0
/* The parts of compat/coresight.h that need private fields of the drivers. */
#include <linux/coresight-pmu.h>
#include <linux/module.h>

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

#ifdef HAVE_CORESIGHT_MODES
/* Unless the driver's own header has been included. Sysfs mode ignores the last argument. */
#ifndef _CORESIGHT_TMC_H
struct etr_buf *tmc_etr_get_buffer(struct coresight_device *csdev, enum cs_mode mode, void *data);
#endif

int coresight_etr_allocate_buffer(struct coresight_device *etr)
{
	typeof(tmc_etr_get_buffer) *get_buffer = symbol_get(tmc_etr_get_buffer);
	int err;

	if (!get_buffer)
		return 0;
	err = PTR_ERR_OR_ZERO(get_buffer(etr, CS_MODE_SYSFS, NULL));
	symbol_put(tmc_etr_get_buffer);
	return err;
}
#else
int coresight_etr_allocate_buffer(struct coresight_device *etr)
{
	return 0;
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
