/* SPDX-License-Identifier: GPL-2.0 */
/* Copies the user registers and stack of the current task, for the helper to unwind. */
#ifndef KMOD_SAMPLING_STACK_COPY_H
#define KMOD_SAMPLING_STACK_COPY_H

#include <linux/ptrace.h>

#include "uapi/profcollect_record.h"

/*
 * @copy must have room for the largest copy. It is left empty if @regs is NULL. Safe in an NMI.
 */
void pc_stack_copy(struct profcollect_stack_copy *copy, const struct pt_regs *regs);

#endif /* KMOD_SAMPLING_STACK_COPY_H */
