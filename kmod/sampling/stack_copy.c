// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "sampling/stack_copy.h"

#ifdef CONFIG_ARM64
static void copy_registers(__le64 *to, const struct pt_regs *regs)
{
	for (int i = 0; i < ARRAY_SIZE(regs->regs); i++)
		to[i] = cpu_to_le64(regs->regs[i]);
	to[ARRAY_SIZE(regs->regs)] = cpu_to_le64(regs->sp);
}

static unsigned long thread_pointer(void)
{
	return read_sysreg(tpidr_el0);
}
#else
static void copy_registers(__le64 *to, const struct pt_regs *regs)
{
	const unsigned long values[] = { regs->ax,  regs->dx,  regs->cx,  regs->bx,
					 regs->si,  regs->di,  regs->bp,  regs->sp,
					 regs->r8,  regs->r9,  regs->r10, regs->r11,
					 regs->r12, regs->r13, regs->r14, regs->r15 };

	for (int i = 0; i < ARRAY_SIZE(values); i++)
		to[i] = cpu_to_le64(values[i]);
}

static unsigned long thread_pointer(void)
{
	return current->thread.fsbase;
}
#endif

/*
 * The arguments and the environment follow the main thread's stack, and C libraries put each other
 * thread's own data after its stack. Neither is worth copying.
 */
static size_t useful_size(unsigned long sp)
{
	unsigned long size = min3(current->mm->start_stack - sp, thread_pointer() - sp,
				  (unsigned long)PROFCOLLECT_STACK_COPY_MAX);

	return round_down(size, sizeof(u64));
}

void pc_stack_copy(struct profcollect_stack_copy *copy, const struct pt_regs *regs)
{
	size_t size = regs && IS_ALIGNED(regs->sp, sizeof(u64)) ? useful_size(regs->sp) : 0;
	size_t copied = 0;

	memset(copy->registers, 0, sizeof(copy->registers));
	if (regs)
		copy_registers(copy->registers, regs);
	for (size_t at = 0, part; at < size; at += part) {
		unsigned long from = regs->sp + at;

		part = min_t(size_t, size - at, PAGE_SIZE - offset_in_page(from));
		/* A page in the middle of a large frame may never have been touched. */
		if (copy_from_user_nofault(copy->data + at, (const void __user *)from, part))
			memset(copy->data + at, 0, part);
		else
			copied = at + part;
	}
	copy->size = cpu_to_le64(copied);
}
