// SPDX-License-Identifier: GPL-2.0
/*
 * Most changes are to data, and must cost little. The noinline functions keep their stack frames,
 * which a hardened kernel clears and guards, off that path.
 */
#include <linux/compat.h>
#include <linux/mman.h>
#include <linux/personality.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>
#include <uapi/linux/shm.h>
#include <asm/syscall.h>

#include "tasks/mm_change.h"

/*
 * Translates the number of a 32-bit system call, or returns -1. No header has these numbers for a
 * module, but they are the same on Arm and x86.
 */
static int native_number(int compat_number)
{
	switch (compat_number) {
	case 45:
		return __NR_brk;
	case 91:
		return __NR_munmap;
	case 125:
		return __NR_mprotect;
	case 163:
		return __NR_mremap;
	case 192: /* mmap2 */
		return __NR_mmap;
	default:
		return -1;
	}
}

/* Returns the number of the current system call, which is negative in a page fault. */
static int syscall_number(void)
{
	int number = syscall_get_nr(current, task_pt_regs(current));

	return in_compat_syscall() ? native_number(number) : number;
}

/* Returns an argument of the current system call. */
static __always_inline unsigned long arg(int index)
{
#ifdef CONFIG_ARM64
	/*
	 * syscall_get_arguments() gives orig_x0, which older kernels do not update when a debugger
	 * changes x0.
	 */
	const u64 *args = task_pt_regs(current)->regs;
#else
	unsigned long args[6];

	syscall_get_arguments(current, task_pt_regs(current), args);
#endif
	return in_compat_syscall() ? lower_32_bits(args[index]) : args[index];
}

static struct pc_code code_in(const struct pc_range *range)
{
	VMA_ITERATOR(iterator, current->mm, range->start);
	struct vm_area_struct *vma;
	struct pc_code all = {};

	for_each_code_vma(iterator, vma, range->end) {
		struct pc_code code = pc_code_of(vma);

		code.start = max(code.start, range->start);
		code.end = min(code.end, range->end);
		pc_code_join(&all, &code);
	}
	return all;
}

static bool has_code(const struct pc_range *range)
{
	VMA_ITERATOR(iterator, current->mm, range->start);
	struct vm_area_struct *vma;

	for_each_code_vma(iterator, vma, range->end)
		return true;
	return false;
}

static void add_all_addresses(struct pc_mm_change *change)
{
	change->ranges[0] = PC_ALL_ADDRESSES;
	change->nr_ranges = 1;
}

/* The call may yet refuse its arguments, so they can be anything. Returns false if none is left. */
static bool make_range(struct pc_range *range, unsigned long start, unsigned long length)
{
	start = untagged_addr(start);
	if (start >= TASK_SIZE_MAX || !length)
		return false;
	*range = (struct pc_range){
		.start = start & PAGE_MASK,
		.end = PAGE_ALIGN(start + min(length, TASK_SIZE_MAX - start)),
	};
	return true;
}

static void append_range(struct pc_mm_change *change, const struct pc_range *range)
{
	if (change->nr_ranges < ARRAY_SIZE(change->ranges))
		change->ranges[change->nr_ranges++] = *range;
	else
		add_all_addresses(change);
}

/* Adds a range whose contents the call replaces. Returns whether the range has code now. */
static noinline bool add_replaced(struct pc_mm_change *change, unsigned long start,
				  unsigned long length, bool with_code)
{
	struct pc_range range;

	if (!make_range(&range, start, length))
		return false;
	range.old = code_in(&range);
	range.had_code = range.old.start < range.old.end;
	if (range.had_code || with_code)
		append_range(change, &range);
	return range.had_code;
}

static bool is_known_data(const struct pc_mm_change *change, unsigned long start,
			  unsigned long length)
{
	return start >= change->data_start && start < change->data_end &&
	       length <= change->data_end - start;
}

/* Like add_replaced(), with a short cut. */
static __always_inline bool replaces(struct pc_mm_change *change, unsigned long start,
				     unsigned long length, bool with_code)
{
	return (with_code || !is_known_data(change, start, length)) &&
	       add_replaced(change, start, length, with_code);
}

static noinline void add_new_code(struct pc_mm_change *change, unsigned long start,
				  unsigned long length)
{
	struct pc_range range;

	if (make_range(&range, start, length))
		append_range(change, &range);
}

static bool is_executable(unsigned long protection)
{
	return (protection & PROT_EXEC) ||
	       ((protection & PROT_READ) && (current->personality & READ_IMPLIES_EXEC));
}

static __always_inline void begin_mmap(struct pc_mm_change *change, unsigned long address,
				       unsigned long length, bool is_code, unsigned long flags)
{
	if (flags & MAP_FIXED) {
		replaces(change, address, length, is_code);
		return;
	}
	change->places_code = is_code;
	/* If the addresses of a hint are free, the kernel uses them without a search. */
	if (address && is_code)
		add_new_code(change, address, length);
}

static noinline void begin_mremap(struct pc_mm_change *change)
{
	/* An old length of 0 duplicates a shared mapping. */
	bool is_code = replaces(change, arg(0), arg(1) ?: 1, false);

	if (arg(3) & (MREMAP_FIXED | MREMAP_DONTUNMAP))
		begin_mmap(change, arg(4), arg(2), is_code, arg(3) & MREMAP_FIXED ? MAP_FIXED : 0);
	else
		change->places_code = is_code;
}

static void begin_brk(struct pc_mm_change *change, unsigned long new)
{
	unsigned long old = current->mm->brk;

	/* A lower address only asks for the current break. */
	if (new >= current->mm->start_brk)
		replaces(change, min(old, new), max(old, new) - min(old, new),
			 is_executable(PROT_READ));
}

void pc_mm_change_begin(struct pc_mm_change *change)
{
	change->nr_ranges = 0;
	change->places_code = false;
	change->exec_vm = current->mm->exec_vm;
	change->stack_vm = current->mm->stack_vm;

	switch (syscall_number()) {
	case __NR_mmap:
		begin_mmap(change, arg(0), arg(1), is_executable(arg(2)), arg(3));
		break;
	case __NR_munmap:
	case __NR_remap_file_pages:
		replaces(change, arg(0), arg(1), false);
		break;
	case __NR_mprotect:
	case __NR_pkey_mprotect:
		replaces(change, arg(0), arg(1), is_executable(arg(2)));
		break;
	case __NR_mremap:
		begin_mremap(change);
		break;
	case __NR_brk:
		begin_brk(change, arg(0));
		break;
	case __NR_shmat:
		/* The arguments do not give the size of the segment. */
		if ((arg(2) & SHM_EXEC) || is_executable(PROT_READ))
			add_all_addresses(change);
		break;
	}
}

void pc_mm_change_place(struct pc_mm_change *change, unsigned long start, unsigned long length)
{
	if (change->places_code) {
		add_new_code(change, start, length);
	} else if (!IS_ERR_VALUE(start)) {
		change->data_start = start;
		change->data_end = start + length;
	}
}

static bool involves_code(const struct pc_mm_change *change)
{
	for (unsigned int i = 0; i < change->nr_ranges; i++)
		if (change->ranges[i].had_code || has_code(&change->ranges[i]))
			return true;
	return false;
}

bool pc_mm_change_complete(struct pc_mm_change *change)
{
	struct mm_struct *mm = current->mm;

	/*
	 * Other calls, such as a driver's ioctl(), can change code too. exec_vm gives them away,
	 * because it counts the pages that are executable and not writable.
	 */
	if (mm->exec_vm != change->exec_vm && !involves_code(change))
		add_all_addresses(change);
	/* A page fault has grown the stack, which may be executable. */
	else if (mm->stack_vm > change->stack_vm)
		add_replaced(change, mm->start_stack, 1, false);
	if (change->nr_ranges)
		change->data_end = 0;
	return change->nr_ranges;
}
