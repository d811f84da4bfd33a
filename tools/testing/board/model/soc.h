/* SPDX-License-Identifier: GPL-2.0 */
/* The board's CPUs and CoreSight components, and how they are wired. */
#ifndef BOARD_SOC_H
#define BOARD_SOC_H

#include "cpu.h"
#include "memory.h"

/*
 * These match the options of scripts/board. @sinks counts the ETRs. @cpus_without_etm and
 * @locked_cpus are bit masks.
 */
struct soc_options {
	unsigned int cpus, sinks;
	unsigned int cpus_without_etm, locked_cpus;
	unsigned int scatter_gather, links, overflows, el2, count_instructions, pmu;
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
/* Tells the component at the physical @address, if any, that the guest wrote 32 bits there. */
void soc_written(struct soc *soc, uint64_t address);

#endif
