// SPDX-License-Identifier: GPL-2.0
#include <linux/compat.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>

#include "sampling/signal_frame.h"
#include "sampling/stack.h"
#include "sampling/stack_copy.h"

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
	 * On x86, copy_from_user_nofault() also checks that the loaded page tables are the current
	 * task's, which an NMI cannot assume. That check is needed only once for each walk.
	 */
	if (IS_ENABLED(CONFIG_X86) && first)
		return !copy_from_user_nofault(frame, from, sizeof(*frame));
	if (!user_read_access_begin(from, sizeof(*from)))
		return false;
	unsafe_get_user(frame->caller_frame, &from->caller_frame, fault);
	unsafe_get_user(frame->return_address, &from->return_address, fault);
	user_read_access_end();
	return true;
fault:
	user_read_access_end();
	return false;
}

struct walk {
	__le64 *stack;
	unsigned int count;
};

static bool push(struct walk *walk, unsigned long address)
{
	if (walk->count == PROFCOLLECT_STACK_MAX)
		return false;
	walk->stack[walk->count++] = cpu_to_le64(address);
	return true;
}

/*
 * If a signal handler has returned to @trampoline, with the frame pointer *@at, pushes the code that
 * the signal interrupted and sets *@at to its frame pointer. @below is an address in the handler's
 * frame. Returns false, and changes nothing, if there is no signal frame.
 */
static __always_inline bool cross_signal_frame(struct walk *walk, unsigned long trampoline,
					       unsigned long below, unsigned long *at)
{
	struct pc_interrupted code;

	if (!pc_signal_frame_may_fit(below, *at) ||
	    !pc_signal_frame_read(trampoline, below, *at, &code))
		return false;
	push(walk, code.pc + 1);
	if (code.link)
		push(walk, (strip_pac(code.link) & ~PROFCOLLECT_TAG_MASK) - PROFCOLLECT_TAG_LINK);
	*at = code.frame_pointer;
	return true;
}

/* Returns whether the walk has reached the outermost frame. Page faults must be disabled. */
static bool walk_frames(struct walk *walk, struct pt_regs *regs, unsigned long link)
{
	unsigned long at = frame_pointer(regs);
	struct frame frame;

	/* The handler itself may have no frame. */
	if (IS_ENABLED(CONFIG_ARM64))
		cross_signal_frame(walk, link, regs->sp, &at);
	for (bool first = true; at; first = false) {
		unsigned long below = at;

		if (!IS_ALIGNED(at, sizeof(long)) || !read_frame(&frame, at, first))
			return false;
		if (!frame.return_address)
			break;
		frame.return_address = strip_pac(frame.return_address);
		if (!push(walk, frame.return_address))
			return false;
		at = frame.caller_frame;
		/*
		 * Code without frame pointers leaves arbitrary values in the register, so only a
		 * signal frame may lead to a lower address.
		 */
		if (!cross_signal_frame(walk, frame.return_address, below, &at) && at &&
		    at <= below)
			return false;
	}
	return true;
}

static unsigned int walk_user(struct profcollect_sample *sample, __le64 *stack,
			      struct pt_regs *regs)
{
	struct walk walk = { stack };
	bool whole = false;

	push(&walk, instruction_pointer(regs));
	if (is_native(regs)) {
		unsigned long link = leaf_return_address(regs);

		sample->link = cpu_to_le64(link);
		if (IS_ENABLED(CONFIG_ARM64))
			sample->flags |= cpu_to_le32(PROFCOLLECT_SAMPLE_F_A64);
		pagefault_disable();
		whole = walk_frames(&walk, regs, link);
		pagefault_enable();
	}
	if (!whole)
		sample->flags |= cpu_to_le32(PROFCOLLECT_SAMPLE_F_USER_TRUNCATED);
	return walk.count;
}

void pc_stack_walk(struct profcollect_sample *sample, struct pt_regs *regs, bool copy)
{
	unsigned int nr_kernel = user_mode(regs) ? 0 : walk_kernel(sample, regs);
	/*
	 * During exec, the registers may belong to the old program and the memory to the new one.
	 */
	bool has_user = current->mm && !(current->flags & (PF_KTHREAD | PF_USER_WORKER)) &&
			!current->in_execve;

	sample->nr_kernel = cpu_to_le16(nr_kernel);
	if (nr_kernel)
		regs = task_pt_regs(current);
	if (has_user)
		sample->nr_user = cpu_to_le16(walk_user(sample, sample->stack + nr_kernel, regs));
	if (copy)
		pc_stack_copy(pc_sample_stack_copy(sample),
			      has_user && is_native(regs) ? regs : NULL);
}
