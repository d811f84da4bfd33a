// SPDX-License-Identifier: GPL-2.0
/*
 * The driver touches an enabled unit only from the unit's own CPU, so it cannot see the pause. The
 * barriers are those that Arm IHI 0064, section 4.3.7, asks for.
 */
#include <linux/iopoll.h>

#include "etm/pause.h"
#include "etm/unit.h"

#define TRCPRGCTLR 0x004
#define PRGCTLR_ENABLE BIT(0)
#define TRCSTATR 0x00c
#define STATR_IDLE BIT(0)
#define TRCRSR 0x028
#define RSR_TRACING_ACTIVE BIT(12)
#define TRCOSLSR 0x304
#define OSLSR_LOCKED BIT(1)
#define TRCLAR 0xfb0

/* The driver waits as long. */
#define TIMEOUT_US 100

static void set_software_lock(struct csdev_access *access, bool locked)
{
	if (!access->io_mem)
		return;
	mb(); /* the lock applies to the accesses between this barrier and the next */
	csdev_access_relaxed_write32(access, locked ? 0 : CORESIGHT_UNLOCK, TRCLAR);
	mb(); /* see above */
}

/* A unit that is slow to respond loses some trace, but is in no danger, so a timeout is ignored. */
static void set_enabled(struct csdev_access *access, bool enabled)
{
	u32 status;

	set_software_lock(access, false);
	dsb(sy);
	isb();
	tsb_csync();
	csdev_access_relaxed_write32(access, enabled ? PRGCTLR_ENABLE : 0, TRCPRGCTLR);
	isb();
	read_poll_timeout_atomic(csdev_access_relaxed_read32, status,
				 !(status & STATR_IDLE) == enabled, 1, TIMEOUT_US, false, access,
				 TRCSTATR);
	dsb(sy);
	isb();
	set_software_lock(access, true);
}

bool pc_unit_pause(struct coresight_device *unit)
{
	struct csdev_access *access = &unit->access;

	/* A unit that has lost power is locked, and reading its other registers could fault. */
	if (csdev_access_relaxed_read32(access, TRCOSLSR) & OSLSR_LOCKED ||
	    !(csdev_access_relaxed_read32(access, TRCPRGCTLR) & PRGCTLR_ENABLE))
		return false;
	set_enabled(access, false);
	return true;
}

void pc_unit_resume(struct coresight_device *unit)
{
	/* An ETE needs this write each time it is enabled. The driver uses system registers for it. */
	if (pc_unit_is_ete(unit))
		csdev_access_relaxed_write32(&unit->access, RSR_TRACING_ACTIVE, TRCRSR);
	set_enabled(&unit->access, true);
}
