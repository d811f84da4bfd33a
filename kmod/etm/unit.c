// SPDX-License-Identifier: GPL-2.0
#include <asm/virt.h>
#include <linux/bitfield.h>
#include <linux/module.h>

#include "etm/attribute.h"
#include "etm/private.h"
#include "etm/unit.h"

/*
 * Bits of the "mode" attribute: see Documentation/trace/coresight/coresight-etm4x-reference.rst in
 * the kernel.
 */
#define MODE_CONTEXT_ID BIT(6)
#define MODE_VMID BIT(7)
#define MODE_TIMESTAMPS BIT(11)
#define MODE_STARTED BIT(27)
#define MODE_NO_KERNEL BIT(30)

/*
 * The base-2 logarithm of the bytes between synchronisations. After each gap, a decoder has to skip
 * half that many bytes on average.
 */
#define SYNC_PERIOD 10

#define CONFIG_VMID_IS_THREAD BIT(15)
#define IDR2_CONTEXT_ID_BYTES GENMASK(9, 5)
#define IDR2_VMID_BYTES GENMASK(14, 10)
#define AUTH_NONSECURE_TRACE GENMASK(3, 2)

const char *pc_unit_why_unusable(struct coresight_device *unit)
{
	u32 idr2, id_bytes;

	if (!str_has_prefix(dev_driver_string(unit->dev.parent), "coresight-etm4x"))
		return "unsupported: the trace unit is neither ETMv4 nor ETE";
	if (~pc_attribute_read(unit, "trcauthstatus") & AUTH_NONSECURE_TRACE)
		return "not-authorised: a fuse or the firmware forbids tracing";
	idr2 = pc_attribute_read(unit, "trcidr2");
	id_bytes = is_kernel_in_hyp_mode() ? FIELD_GET(IDR2_VMID_BYTES, idr2) :
					     FIELD_GET(IDR2_CONTEXT_ID_BYTES, idr2);
	if (id_bytes != sizeof(pid_t))
		return "unsupported: the trace unit cannot trace thread IDs";
	return NULL;
}

/* Sets the driver's copy of TRCCONFIGR. */
static void set_trcconfigr(struct coresight_device *unit, u32 value)
{
	void *driver_config = drvdata_of(unit) + OFFSET_etmv4_drvdata_config;

	private_field(driver_config, etmv4_config_cfg, u32) = value;
}

static int configure(struct coresight_device *unit, const struct pc_unit_config *config)
{
	bool el2 = is_kernel_in_hyp_mode();
	u32 mode = MODE_STARTED | (el2 ? MODE_VMID : MODE_CONTEXT_ID);
	int err;

	if (!config->kernel)
		mode |= MODE_NO_KERNEL;
	if (config->timestamps)
		mode |= MODE_TIMESTAMPS;

	/* Without a reset, the address filters of perf's last session would still apply. */
	err = pc_attribute_write(unit, "reset", 1);
	if (err)
		return err;
	/*
	 * This fails if the hardware has a fixed period, which only loses more trace at each gap.
	 */
	pc_attribute_write(unit, "syncfreq", SYNC_PERIOD);
	/*
	 * At EL2 the thread ID is in CONTEXTIDR_EL2. No attribute makes the unit trace that
	 * register as the VMID.
	 */
	set_trcconfigr(unit, el2 ? CONFIG_VMID_IS_THREAD : 0);
	return pc_attribute_write(unit, "mode", mode);
}

static void reset(struct coresight_device *unit)
{
	pc_attribute_write(unit, "reset", 1);
	set_trcconfigr(unit, 0);
	coresight_restore_trace_id(unit);
}

/*
 * The CoreSight core is a module in most kernels, and insmod must work while it is not loaded. So
 * its functions are found with symbol_get().
 */
int pc_unit_enable_sysfs(struct coresight_device *unit, struct coresight_device *sink,
			 const struct pc_unit_config *config)
{
	typeof(coresight_enable_sysfs) *enable;
	int err;

	if (coresight_get_mode(unit))
		return -EBUSY;
	enable = symbol_get(coresight_enable_sysfs);
	if (!enable)
		return -ENODEV;
	err = configure(unit, config);
	if (!err) {
		/* The core builds a path to the first activated sink that it can reach. */
		sink->sysfs_sink_activated = true;
		err = enable(unit);
		sink->sysfs_sink_activated = false;
	}
	symbol_put(coresight_enable_sysfs);
	if (err && !coresight_get_mode(unit))
		reset(unit);
	return err;
}

void pc_unit_disable_sysfs(struct coresight_device *unit)
{
	typeof(coresight_disable_sysfs) *disable = symbol_get(coresight_disable_sysfs);

	/* We hold a reference to the unit's driver, which depends on the core. */
	if (WARN_ON_ONCE(!disable))
		return;
	disable(unit);
	symbol_put(coresight_disable_sysfs);
	if (!coresight_get_mode(unit))
		reset(unit);
}

bool pc_unit_is_ete(const struct coresight_device *unit)
{
	return str_has_prefix(dev_name(&unit->dev), "ete");
}

u8 pc_unit_trace_id(struct coresight_device *unit)
{
	return pc_attribute_read(unit, "trctraceid");
}

void pc_unit_read_registers(struct coresight_device *unit, struct profcollect_source *source)
{
	source->trcconfigr = cpu_to_le32(pc_attribute_read(unit, "trcconfig"));
	source->trcidr0 = cpu_to_le32(pc_attribute_read(unit, "trcidr0"));
	source->trcidr1 = cpu_to_le32(pc_attribute_read(unit, "trcidr1"));
	source->trcidr2 = cpu_to_le32(pc_attribute_read(unit, "trcidr2"));
	source->trcidr8 = cpu_to_le32(pc_attribute_read(unit, "trcidr8"));
	source->trcauthstatus = cpu_to_le32(pc_attribute_read(unit, "trcauthstatus"));
	if (pc_unit_is_ete(unit))
		source->trcdevarch = cpu_to_le32(pc_attribute_read(unit, "trcdevarch"));
}
