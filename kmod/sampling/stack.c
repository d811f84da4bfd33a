// SPDX-License-Identifier: GPL-2.0
#include <linux/compat.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>

#include "sampling/stack.h"

/* The frame record that a frame pointer points to. It is the same on arm64 and x86-64. */
struct frame {
	unsigned long caller_frame;
	unsigned long return_address;
};

#ifdef CONFIG_ARM64
#include <asm/pointer_auth.h>

static bool is_native(struct pt_regs *regs)
{
	return !compat_user_mode(regs);
}

static unsigned long strip_pac(unsigned long address)
{
	return ptrauth_strip_user_insn_pac(address);
}

static unsigned long leaf_return_address(struct pt_regs *regs)
{
	return strip_pac(procedure_link_pointer(regs));
}
#else
static bool is_native(struct pt_regs *regs)
{
	return user_64bit_mode(regs);
}

static unsigned long strip_pac(unsigned long address)
{
	return address;
}

static unsigned long leaf_return_address(struct pt_regs *regs)
{
	unsigned long word;

	return copy_from_user_nofault(&word, (void __user *)regs->sp, sizeof(word)) ? 0 : word;
}
#endif

static unsigned int walk_kernel(struct profcollect_sample *sample, struct pt_regs *regs)
{
	unsigned long *found = (__force unsigned long *)sample->stack;
	unsigned int count =
		stack_trace_save(found, PROFCOLLECT_STACK_MAX + PC_INTERRUPT_FRAMES, 0);
	unsigned int first = 0;

	/* Skip the frames of the interrupt handler. */
	while (first < count && found[first] != instruction_pointer(regs))
		first++;
	if (first == count) {
		found[0] = instruction_pointer(regs);
		first = 0;
		count = 1;
		sample->flags |= cpu_to_le32(PROFCOLLECT_SAMPLE_F_KERNEL_TRUNCATED);
	}
	if (count - first >= PROFCOLLECT_STACK_MAX)
		sample->flags |= cpu_to_le32(PROFCOLLECT_SAMPLE_F_KERNEL_TRUNCATED);
	count = min(count - first, (unsigned int)PROFCOLLECT_STACK_MAX);
	for (unsigned int i = 0; i < count; i++)
		sample->stack[i] = cpu_to_le64(found[first + i]);
	return count;
}

/* Page faults must be disabled. */
static bool read_frame(struct frame *frame, unsigned long at, bool first)
{
	const struct frame __user *from = (const struct frame __user *)at;

	/*
	 * copy_from_user_nofault() also checks that the loaded page tables are the current task's,
	 * which an NMI cannot assume. That check is needed only once for each walk.
	 */
	if (first)
		return !copy_from_user_nofault(frame, from, sizeof(*frame));
	return access_ok(from, sizeof(*from)) &&
	       !__get_user(frame->caller_frame, &from->caller_frame) &&
	       !__get_user(frame->return_address, &from->return_address);
}

static unsigned int walk_user(struct profcollect_sample *sample, __le64 *stack,
			      struct pt_regs *regs)
{
	unsigned long at = frame_pointer(regs);
	unsigned int count = 0;
	struct frame frame;

	stack[count++] = cpu_to_le64(instruction_pointer(regs));
	if (!is_native(regs))
		return count;
	sample->link = cpu_to_le64(leaf_return_address(regs));

	pagefault_disable();
	/*
	 * Code without frame pointers leaves arbitrary values in the register, so the walk accepts
	 * only frames at increasing addresses.
	 */
	while (at && IS_ALIGNED(at, sizeof(long)) && read_frame(&frame, at, count == 1) &&
	       frame.return_address) {
		if (count == PROFCOLLECT_STACK_MAX) {
			sample->flags |= cpu_to_le32(PROFCOLLECT_SAMPLE_F_USER_TRUNCATED);
			break;
		}
		stack[count++] = cpu_to_le64(strip_pac(frame.return_address));
		at = frame.caller_frame > at ? frame.caller_frame : 0;
	}
	pagefault_enable();
	return count;
}

void pc_stack_walk(struct profcollect_sample *sample, struct pt_regs *regs)
{
	unsigned int nr_kernel = user_mode(regs) ? 0 : walk_kernel(sample, regs);
	/*
	 * During exec, the registers may belong to the old program and the memory to the new one.
	 */
	bool has_user = current->mm && !(current->flags & (PF_KTHREAD | PF_USER_WORKER)) &&
			!current->in_execve;

	sample->nr_kernel = cpu_to_le16(nr_kernel);
	if (has_user)
		sample->nr_user = cpu_to_le16(walk_user(sample, sample->stack + nr_kernel,
							nr_kernel ? task_pt_regs(current) : regs));
}
