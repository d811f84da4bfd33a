// SPDX-License-Identifier: GPL-2.0
#include <asm/virt.h>
#include <linux/module.h>

#include "etm/attribute.h"
#include "etm/private.h"
#include "etm/reasons.h"
#include "etm/unit.h"

/*
 * Bits of the "mode" attribute: see Documentation/trace/coresight/coresight-etm4x-reference.rst in
 * the kernel.
 */
#define MODE_CONTEXT_ID BIT(6)
#define MODE_VMID BIT(7)
#define MODE_TIMESTAMPS BIT(11)
#define MODE_STALL BIT(21)
#define MODE_NO_OVERFLOW BIT(24)
#define MODE_STARTED BIT(27)
#define MODE_NO_KERNEL BIT(30)
#define MODE_NO_USER BIT(31)

/* A self-reloading counter of cycles, and a resource selector that follows that counter. */
#define CYCLES_PER_TIMESTAMP 1024
#define COUNTER_ALWAYS_RELOADS (BIT(16) | 1)
#define FIRST_FREE_SELECTOR 2
#define SELECT_FIRST_COUNTER (2 << 16 | BIT(0))

#define CONFIG_VMID_IS_THREAD BIT(15)
#define STALL_LEVEL_HIGHEST GENMASK(3, 0)
#define AUTH_NONSECURE_TRACE GENMASK(3, 2)
#define OS_LOCKED BIT(1)
#define ARCHITECTURE_ETE 0x50

/* Whether the CPU's trace unit was last seen to be allowed to trace. */
static DEFINE_PER_CPU(bool, authorised);
/* Only the worker writes this. */
static bool layout_differs;

#define driver_field(unit, name, type) \
	unverified_field(drvdata_of(unit), etmv4_drvdata_##name, type)

static void *driver_config_of(const struct coresight_device *unit)
{
	return drvdata_of(unit) + OFFSET_etmv4_drvdata_config;
}

static bool layout_is_plausible(struct coresight_device *unit)
{
	return !READ_ONCE(layout_differs) && driver_field(unit, csdev, void *) == unit &&
	       driver_field(unit, cpu, int) == pc_attribute_read(unit, "cpu");
}

static u32 read_authorisation(struct coresight_device *unit)
{
	u32 status = pc_attribute_read(unit, "trcauthstatus");

	WRITE_ONCE(per_cpu(authorised, driver_field(unit, cpu, int)),
		   !(~status & AUTH_NONSECURE_TRACE));
	return status;
}

/* Reading a register interrupts the unit's CPU, so trust a permission until a window loses it. */
static bool is_authorised(struct coresight_device *unit)
{
	return READ_ONCE(per_cpu(authorised, driver_field(unit, cpu, int))) ||
	       !(~read_authorisation(unit) & AUTH_NONSECURE_TRACE);
}

const char *pc_unit_why_unusable(struct coresight_device *unit)
{
	u8 id_bytes;

	if (!str_has_prefix(dev_driver_string(unit->dev.parent), "coresight-etm4x"))
		return "unsupported: the trace unit is neither ETMv4 nor ETE";
	if (!layout_is_plausible(unit))
		return pc_why_wrong_layout;
	if (!is_authorised(unit))
		return "not-authorised: a fuse or the firmware forbids tracing";
	/* Not TRCIDR2 itself: a unit that has lost power is locked, and reading it could fault. */
	id_bytes = is_kernel_in_hyp_mode() ? driver_field(unit, vmid_size, u8) :
					     driver_field(unit, ctxid_size, u8);
	if (id_bytes != sizeof(pid_t))
		return "unsupported: the trace unit cannot trace thread IDs";
	return NULL;
}

/* Checks that @mode, which has just been written to the attribute, is where it should be. */
static bool verify_layout(struct coresight_device *unit, u32 mode)
{
	/* These two bits have the same place in the attribute and in TRCCONFIGR. */
	const u32 ids = MODE_CONTEXT_ID | MODE_VMID;
	void *config = driver_config_of(unit);

	if (unverified_field(config, etmv4_config_mode, ETM4_MODE_TYPE) == mode &&
	    (unverified_field(config, etmv4_config_cfg, u32) & ids) == (mode & ids))
		return true;
	WRITE_ONCE(layout_differs, true);
	return false;
}

/* Without a counter, a unit still writes timestamps at exceptions and synchronisations. */
static void request_periodic_timestamps(struct coresight_device *unit)
{
	const struct {
		const char *attribute;
		u32 value;
	} settings[] = {
		{ "cntr_idx", 0 },
		{ "cntrldvr", CYCLES_PER_TIMESTAMP },
		{ "cntr_val", CYCLES_PER_TIMESTAMP },
		{ "cntr_ctrl", COUNTER_ALWAYS_RELOADS },
		{ "res_idx", FIRST_FREE_SELECTOR },
		{ "res_ctrl", SELECT_FIRST_COUNTER },
		{ "event_ts", FIRST_FREE_SELECTOR },
	};

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (pc_attribute_write(unit, settings[i].attribute, settings[i].value))
			break;
}

static int configure(struct coresight_device *unit, const struct pc_unit_config *config)
{
	bool el2 = is_kernel_in_hyp_mode();
	u32 mode = MODE_STARTED | (el2 ? MODE_VMID : MODE_CONTEXT_ID);
	void *driver_config = driver_config_of(unit);
	int err;

	if (config->allow_stalls)
		mode |= MODE_STALL | MODE_NO_OVERFLOW;
	if (!config->kernel)
		mode |= MODE_NO_KERNEL;
	if (!config->user)
		mode |= MODE_NO_USER;
	if (config->timestamps || config->sparse_timestamps)
		mode |= MODE_TIMESTAMPS;

	/* Without a reset, the address filters of perf's last session would still apply. */
	err = pc_attribute_write(unit, "reset", 1) ?: pc_attribute_write(unit, "mode", mode);
	if (err)
		return err;
	if (!verify_layout(unit, mode))
		return -ENODEV;
	/* This fails if the hardware has a fixed period, which only loses more trace at each gap. */
	pc_attribute_write(unit, "syncfreq", ilog2(config->sync_period));
	if (config->timestamps)
		request_periodic_timestamps(unit);
	/*
	 * At EL2 the thread ID is in CONTEXTIDR_EL2. No attribute makes the unit trace that
	 * register as the VMID.
	 */
	private_field(driver_config, etmv4_config_cfg, u32) &= MODE_CONTEXT_ID | MODE_VMID |
							       MODE_TIMESTAMPS;
	if (el2)
		private_field(driver_config, etmv4_config_cfg, u32) |= CONFIG_VMID_IS_THREAD;
	/* No attribute sets the level either, and level 0 never stalls. */
	if (config->allow_stalls)
		private_field(driver_config, etmv4_config_stall_ctrl, u32) |= STALL_LEVEL_HIGHEST;
	return 0;
}

static void reset(struct coresight_device *unit)
{
	pc_attribute_write(unit, "reset", 1);
	if (layout_differs)
		return;
	private_field(driver_config_of(unit), etmv4_config_cfg, u32) = 0;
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
		return -ENOENT;
	err = configure(unit, config);
	if (!err) {
		/* The core builds a path to the first activated sink that it can reach. */
		sink->sysfs_sink_activated = true;
		err = enable(unit);
		sink->sysfs_sink_activated = false;
	}
	symbol_put(coresight_enable_sysfs);
	/* The driver gives this errno for other causes too. Reading the ID tries to allocate one. */
	if (err == -EINVAL && !pc_unit_trace_id(unit))
		err = -ENOSPC;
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

/* Vendors' kernels rename devices, so go by what the driver has read from TRCDEVARCH. */
bool pc_unit_is_ete(const struct coresight_device *unit)
{
	return driver_field(unit, arch, u8) >= ARCHITECTURE_ETE;
}

bool pc_unit_survives_idle(const struct coresight_device *unit)
{
	return driver_field(unit, save_state, void *);
}

/* Enabling a unit clears its OS lock, and a reset sets it. */
bool pc_unit_lost_power(struct coresight_device *unit)
{
	return pc_attribute_read(unit, "trcoslsr") & OS_LOCKED;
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
	source->trcauthstatus = cpu_to_le32(read_authorisation(unit));
	if (pc_unit_is_ete(unit))
		source->trcdevarch = cpu_to_le32(pc_attribute_read(unit, "trcdevarch"));
}
