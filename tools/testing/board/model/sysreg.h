/* SPDX-License-Identifier: GPL-2.0 */
/* Adds AArch64 system registers to QEMU's CPUs. */
#ifndef BOARD_SYSREG_H
#define BOARD_SYSREG_H

#include <stdbool.h>
#include <stdint.h>

struct sysreg_encoding {
	uint8_t op0, op1, crn, crm, op2;
};

/* The callbacks run on the thread of @cpu, the CPU that executes the MRS or MSR. */
struct sysreg {
	struct sysreg_encoding encoding;
	unsigned int id; /* passed to the callbacks */
	/* The bits that reach write(). If there are none, an MSR is an undefined instruction. */
	uint64_t writable;
	uint64_t (*read)(unsigned int cpu, unsigned int id);
	void (*write)(unsigned int cpu, unsigned int id, uint64_t value);
};

bool sysreg_can_define(void);
/*
 * Gives every CPU a copy of @reg, in place of any register with the same encoding. Call this once
 * the CPUs exist, and before QEMU translates any code that uses the register.
 */
void sysreg_define(const struct sysreg *reg);

#endif
