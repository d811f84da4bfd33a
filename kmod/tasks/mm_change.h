/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Works out where the writer of an mmap_lock can add or remove executable mappings. No tracepoint
 * reports what has changed, and a walk of all the mappings would slow down a process that has many.
 * So the addresses come from the arguments of the writer's system call.
 */
#ifndef KMOD_TASKS_MM_CHANGE_H
#define KMOD_TASKS_MM_CHANGE_H

#include "tasks/removed_code.h"

struct pc_range {
	unsigned long start;
	unsigned long end;
	bool had_code; /* some of the range was executable before the change */
	struct pc_code old; /* covers that part; empty if there was none, or it is not known */
};

#define PC_ALL_ADDRESSES ((struct pc_range){ 0, TASK_SIZE_MAX, true })

struct pc_mm_change {
	/*
	 * No call needs more: mremap() has a source and a destination, and a file system may look
	 * for free addresses twice.
	 */
	struct pc_range ranges[4];
	unsigned int nr_ranges;
	bool places_code; /* the kernel is to choose the address of an executable mapping */
	unsigned long exec_vm; /* the mm's counters before the change */
	unsigned long stack_vm;
	/*
	 * The addresses that the kernel last chose for data, or empty if code has changed since. Many
	 * programs soon unmap what they have mapped, and that then needs no search for code.
	 */
	unsigned long data_start;
	unsigned long data_end;
};

#define for_each_code_vma(iterator, vma, end)       \
	for_each_vma_range(iterator, vma, end)      \
		if (!((vma)->vm_flags & VM_EXEC)) { \
		} else

/* The current task calls these three in order, while it holds its mmap_lock as a writer. */

void pc_mm_change_begin(struct pc_mm_change *change);
/* Reports that the kernel has found @length free bytes at @start, for a new mapping. */
void pc_mm_change_place(struct pc_mm_change *change, unsigned long start, unsigned long length);
/* The slow path of pc_mm_change_end(). */
bool pc_mm_change_complete(struct pc_mm_change *change);

/*
 * Completes @change->ranges, and returns whether there are any. Executable mappings that touch none
 * of them have not changed.
 */
static inline bool pc_mm_change_end(struct pc_mm_change *change)
{
	return (change->nr_ranges || current->mm->exec_vm != change->exec_vm ||
		current->mm->stack_vm > change->stack_vm) &&
	       pc_mm_change_complete(change);
}

#endif /* KMOD_TASKS_MM_CHANGE_H */
