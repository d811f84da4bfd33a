// SPDX-License-Identifier: GPL-2.0
/* The TRBE driver gives its reasons only in the kernel log, so this file repeats its checks. */
#include <asm/cputype.h>
#include <linux/bitfield.h>
#include <linux/mm_types.h>
#include <linux/of.h>
#include <linux/platform_device.h>
#include <linux/smp.h>

#include "etm/trbe_missing.h"

#define DEVICE_TREE_COMPATIBLE "arm,trace-buffer-extension"
#define ACPI_DEVICE_NAME "arm,trbe"

/* Arm erratum 1902691: TRBE corrupts its trace on Cortex-A510 r0p0 and r0p1. */
static bool has_fatal_erratum(u32 midr)
{
	return IS_ENABLED(CONFIG_ARM64_ERRATUM_1902691) &&
	       (midr & MIDR_CPU_MODEL_MASK) == MIDR_CORTEX_A510 && MIDR_VARIANT(midr) == 0 &&
	       MIDR_REVISION(midr) <= 1;
}

static void check_this_cpu(void *data)
{
	const char **why = data;

	if (!FIELD_GET(ID_AA64DFR0_EL1_TraceBuffer_MASK, read_sysreg_s(SYS_ID_AA64DFR0_EL1)))
		*why = "no-sink: no ETR can be reached, and the CPU has no TRBE or a hypervisor hides it";
	else if (read_sysreg_s(SYS_TRBIDR_EL1) & TRBIDR_EL1_P)
		*why = "no-sink: TRBE is owned by the firmware or a hypervisor";
	else if (has_fatal_erratum(read_cpuid_id()))
		*why = "no-sink: TRBE is disabled because of Arm erratum 1902691";
}

static int is_trbe_device(struct device *dev, const void *unused)
{
	return of_device_is_compatible(dev->of_node, DEVICE_TREE_COMPATIBLE) ||
	       !strcmp(to_platform_device(dev)->name, ACPI_DEVICE_NAME);
}

const char *pc_trbe_why_missing(int cpu)
{
	struct device *dev __free(put_device) = NULL;
	const char *why = NULL;

	smp_call_function_single(cpu, check_this_cpu, &why, true);
	if (why)
		return why;
	if (arm64_kernel_unmapped_at_el0())
		return "no-sink: TRBE does not work with KPTI (kernel page table isolation)";
	if (!IS_ENABLED(CONFIG_CORESIGHT_TRBE))
		return "no-sink: TRBE needs a kernel with CONFIG_CORESIGHT_TRBE";
	dev = bus_find_device(&platform_bus_type, NULL, NULL, is_trbe_device);
	if (!dev)
		return "no-sink: TRBE is not described by the firmware";
	return "no-sink: TRBE has not been probed; is coresight-trbe loaded?";
}
