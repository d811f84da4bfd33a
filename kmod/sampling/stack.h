/* SPDX-License-Identifier: GPL-2.0 */
/* Walks the stacks of the task that a counter has interrupted. Safe in an NMI. */
#ifndef KMOD_SAMPLING_STACK_H
#define KMOD_SAMPLING_STACK_H

#include <linux/ptrace.h>

#include "uapi/profcollect_record.h"

/*
 * The walk of a kernel stack starts in the interrupt handler, so it needs room for this many extra
 * frames, which are then dropped.
 */
#define PC_INTERRUPT_FRAMES 32
#define PC_SAMPLE_MAX_SIZE                              \
	struct_size_t(struct profcollect_sample, stack, \
		      2 * PROFCOLLECT_STACK_MAX + PC_INTERRUPT_FRAMES)

/*
 * Fills in the stack, nr_kernel, nr_user, link and flags of @sample, which must have room for
 * PC_SAMPLE_MAX_SIZE bytes.
 */
void pc_stack_walk(struct profcollect_sample *sample, struct pt_regs *regs);

#endif /* KMOD_SAMPLING_STACK_H */
