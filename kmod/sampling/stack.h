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

#define PC_STACK_COPY_MAX_SIZE \
	struct_size_t(struct profcollect_stack_copy, data, PROFCOLLECT_STACK_COPY_MAX)

/*
 * Fills in the stack, nr_kernel, nr_user, link and flags of @sample, which must have room for
 * PC_SAMPLE_MAX_SIZE bytes. With @copy, also appends a copy of the user stack, which needs
 * PC_STACK_COPY_MAX_SIZE more.
 */
void pc_stack_walk(struct profcollect_sample *sample, struct pt_regs *regs, bool copy);

/* Returns where the copy of the stack starts, if @sample has one. */
static inline struct profcollect_stack_copy *pc_sample_stack_copy(
	const struct profcollect_sample *sample)
{
	return (void *)(sample->stack + le16_to_cpu(sample->nr_kernel) +
			le16_to_cpu(sample->nr_user));
}

#endif /* KMOD_SAMPLING_STACK_H */
