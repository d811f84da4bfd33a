// SPDX-License-Identifier: GPL-2.0
/*
 * The driver enables and disables a unit in an interrupt on the unit's CPU, so it cannot interfere
 * while interrupts are off. The barriers are those that Arm IHI 0064, section 4.3.7, asks for.
 */
#include <linux/iopoll.h>

#include "compat/coresight.h"
#include "core/unit_pause.h"

#define TRCPRGCTLR 0x004
#define PRGCTLR_ENABLE BIT(0)
#define TRCSTATR 0x00c
#define STATR_IDLE BIT(0)
#define TRCRSR 0x028
#define RSR_TRACING_ACTIVE BIT(12)
#define TRCOSLSR 0x304
#define OSLSR_LOCKED BIT(1)
#define TRCCLAIMCLR 0xfa4
#define CLAIMED_BY_DRIVER BIT(1)
#define TRCLAR 0xfb0

/* The driver waits as long. */
#define TIMEOUT_US 100

static DEFINE_PER_CPU(struct coresight_device *, pausable);
static DEFINE_PER_CPU(bool, has_ete);

void pc_unit_allow_pause(int cpu, struct coresight_device *unit, bool is_ete)
{
	if (unit)
		WRITE_ONCE(per_cpu(has_ete, cpu), is_ete);
	WRITE_ONCE(per_cpu(pausable, cpu), unit);
}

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

/* Returns this CPU's unit if it may be paused, and @enabled is its state. */
static struct coresight_device *unit_in_state(bool enabled)
{
	struct coresight_device *unit = this_cpu_read(pausable);
	struct csdev_access *access;
	u32 control;

	/* Another user may have disabled the unit, and perf may then have taken it. */
	if (!unit || !coresight_unit_in_sysfs_mode(unit))
		return NULL;
	access = &unit->access;
	/* A unit that has lost power is locked, and reading its other registers could fault. */
	if (csdev_access_relaxed_read32(access, TRCOSLSR) & OSLSR_LOCKED ||
	    !(csdev_access_relaxed_read32(access, TRCCLAIMCLR) & CLAIMED_BY_DRIVER))
		return NULL;
	control = csdev_access_relaxed_read32(access, TRCPRGCTLR);
	return (control & PRGCTLR_ENABLE) == enabled ? unit : NULL;
}

bool pc_unit_pause(void)
{
	struct coresight_device *unit;

	guard(irqsave)();
	unit = unit_in_state(true);
	if (unit)
		set_enabled(&unit->access, false);
	return unit;
}

void pc_unit_resume(void)
{
	struct coresight_device *unit;

	guard(irqsave)();
	unit = unit_in_state(false);
	if (!unit)
		return;
	/* An ETE needs this write each time it is enabled. The driver uses system registers for it. */
	if (this_cpu_read(has_ete))
		csdev_access_relaxed_write32(&unit->access, RSR_TRACING_ACTIVE, TRCRSR);
	set_enabled(&unit->access, true);
}
