/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of a branch list that simpleperf reads: a binary's own atom runs, and a run of one atom
 * for each range that ends in a branch.
 */
#ifndef EXPORT_BRANCH_LIST_RUNS_H
#define EXPORT_BRANCH_LIST_RUNS_H

#include "profile/profile.h"

/* Goes through the runs of one binary, in the order of atom_runs_compare(). */
struct run_cursor {
	bool has_run; /* false at the end */
	struct atom_run run;
	size_t size_bound; /* run_cursor_pack() writes no more bytes than this */

	/* Private. */
	const struct atom_run *own; /* the binary's own run that @run includes, or NULL */
	GTreeNode *next_own;
	const struct count *ranges[2]; /* indexed by the atom */
	const struct count *ends[2];
};

/* @not_taken and @taken are from counts_sorted(), and must outlive @cursor. */
void run_cursor_init(struct run_cursor *cursor, const struct binary_profile *entry,
		     const struct count *not_taken, const struct count *taken);

/*
 * Writes the next runs that have @kernel_start, as the addresses of a Binary message. Returns the end
 * of what it wrote. Unless @extended, it leaves out the field that simpleperf lacks.
 */
u8 *run_cursor_pack(struct run_cursor *cursor, u64 kernel_start, bool extended, u8 *out);

#endif /* EXPORT_BRANCH_LIST_RUNS_H */
