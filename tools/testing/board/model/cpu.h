/* SPDX-License-Identifier: GPL-2.0 */
/* Derives a CPU's executed instructions and exceptions from the blocks that the CPU enters. */
#ifndef BOARD_CPU_H
#define BOARD_CPU_H

#include "../counters.h"
#include "block.h"
#include "etm.h"

#define MAX_ENTRY_BLOCKS 32

/* One execution of a block, at the virtual address @start. */
struct step {
	union block block;
	uint64_t start;
};

/* Only the QEMU thread that runs the CPU uses this structure. */
struct cpu {
	unsigned int index;
	struct etm *etm; /* or NULL */
	volatile struct cpu_counters *counters; /* or NULL */
	uint32_t thread; /* what the kernel last wrote to CONTEXTIDR */

	struct step latest; /* the block last entered; @start is valid only while @following */
	bool following; /* the CPU is being traced, or its instructions counted */
	struct step open; /* the block that was entered, but is not yet traced or counted */
	bool reached_branch; /* @open is a block that loops, and its branch was executed */
	bool was_tracing;

	/*
	 * The blocks entered since an exception vector, which are queued until the kernel reads
	 * the return address. The array comes last, to keep CPUs off each other's cache lines.
	 */
	unsigned int nr_entry;
	struct step entry[MAX_ENTRY_BLOCKS];
};

/* Whether @address is an entry of a vector table that the kernel wrote to VBAR_EL1. */
bool is_vector(uint64_t address);

void cpu_enter_block(struct cpu *cpu, union block block);

/*
 * Call this at a WFE that produces an atom, if @remaining more instructions follow in the block.
 * QEMU does not end a block at a WFE when each CPU has its own thread.
 */
void cpu_pass_wait(struct cpu *cpu, unsigned int remaining);

/* Call this before the last instruction of a block for which block_loops() is true. */
static inline void cpu_reach_branch(struct cpu *cpu)
{
	cpu->reached_branch = true;
}

#endif
