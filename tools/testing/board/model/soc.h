/* SPDX-License-Identifier: GPL-2.0 */
/* The board's CPUs and CoreSight components, and how they are wired. */
#ifndef BOARD_SOC_H
#define BOARD_SOC_H

#include "cpu.h"
#include "memory.h"

#define PSCI_CPU_SUSPEND 0xc4000001
#define PSCI_POWER_DOWN BIT(16)

/* These match the options of scripts/board. @sinks counts the ETRs. */
struct soc_options {
	unsigned int cpus, sinks;
	/* Bit masks of CPUs, and of ETRs. */
	unsigned int cpus_without_etm, locked_cpus, claimed_cpus;
	unsigned int sinks_claimed, sinks_slow_flush, sinks_stuck, sinks_memory_error;
	unsigned int scatter_gather, catu, links, overflows, power_down;
	unsigned int el2, count_instructions, pmu;
	/* The CPUs are Armv9's. The other three are the values of --trbe-problem. */
	unsigned int trbe, trbe_owned, trbe_unlisted, trbe_absent;
};

struct soc {
	struct cpu cpus[MAX_CPUS];
	struct soc_options options;
	uint8_t *ram;
	/* Indexed by page. Page 0 holds the instruction counters, and has no component. */
	struct component *components[MAX_DEVICES];
	unsigned int nr_pages;
};

void soc_build(struct soc *soc, const struct soc_options *options);
void soc_reset(struct soc *soc, uint8_t *ram);
/* Tells the trace hardware that @cpu is making a PSCI call. QEMU itself answers the call. */
void soc_call_firmware(struct soc *soc, unsigned int cpu, uint64_t function, uint64_t argument);
/* Tells the component at the physical @address, if any, that the guest wrote 32 bits there. */
void soc_written(struct soc *soc, uint64_t address);

#endif
