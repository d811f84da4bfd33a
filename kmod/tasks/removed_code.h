/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Remembers where an address space has lost code since the last copy of the sinks. If other code is
 * mapped there, only an exec cut can tell the trace of the two apart.
 */
#ifndef KMOD_TASKS_REMOVED_CODE_H
#define KMOD_TASKS_REMOVED_CODE_H

#include <linux/mm.h>

/*
 * Executable memory, and a hash of what it holds. The hash is 0 for all memory that has no path,
 * or a compiler that reuses its pages at run time would cause one cut after another.
 */
struct pc_code {
	unsigned long start;
	unsigned long end;
	u32 contents;
};

/* A zeroed structure remembers nothing. */
struct pc_removed_code {
	struct pc_code code[4]; /* the last one grows to cover whatever does not fit */
	unsigned int count;
	u64 time; /* of the last addition */
};

struct pc_code pc_code_of(const struct vm_area_struct *vma);
/* Extends @code to cover @more too. @code may be empty. */
void pc_code_join(struct pc_code *code, const struct pc_code *more);

/* @copied_at is the time of the last copy of the sinks. */
void pc_removed_code_add(struct pc_removed_code *removed, const struct pc_code *code, u64 now,
			 u64 copied_at);
/* Returns whether the addresses of @code have held other code since @copied_at. */
bool pc_removed_code_conflicts(const struct pc_removed_code *removed, const struct pc_code *code,
			       u64 copied_at);

#endif /* KMOD_TASKS_REMOVED_CODE_H */
