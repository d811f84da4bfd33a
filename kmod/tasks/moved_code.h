/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Recognises code that a program has copied out of its file and back to the same addresses, as
 * loaders do to get huge pages. Generated code can lie in the same place, so the addresses prove
 * nothing. A probe takes excerpts of the memory, and the worker compares them with the file.
 */
#ifndef KMOD_TASKS_MOVED_CODE_H
#define KMOD_TASKS_MOVED_CODE_H

#include <linux/mm.h>

#include "tasks/contents.h"

#define PC_NR_EXCERPTS 24
#define PC_EXCERPT_SIZE 32

/* A mapping that may hold the code of the file that is mapped next to it. */
struct pc_moved_code {
	u64 start;
	u64 end;
	/* A page of the neighbouring mapping: its address, and its offset in the file. */
	u64 neighbour_address;
	u64 neighbour_offset;
	unsigned long readable; /* a bit for each excerpt */
	u8 excerpts[PC_NR_EXCERPTS][PC_EXCERPT_SIZE];
};

/* The next two functions are for probes, and do not sleep. The caller holds mmap_lock. */

/*
 * Returns the nearest mapping of a file below or @above @vma, if @vma could be a copy of that
 * file's code.
 */
const struct vm_area_struct *pc_moved_code_neighbour(const struct vm_area_struct *vma, bool above);
/* The current task must be using the address space of @vma, or the parent of a new one. */
void pc_moved_code_init(struct pc_moved_code *code, const struct vm_area_struct *vma,
			const struct vm_area_struct *neighbour);

/*
 * Returns whether @code is a copy from @binary, the neighbour's. If so, narrows @code to that
 * binary's segment, and sets *@offset to the offset of its start in @binary. May sleep.
 */
bool pc_moved_code_match(struct pc_moved_code *code, const struct pc_contents *binary, u64 *offset);

#endif /* KMOD_TASKS_MOVED_CODE_H */
