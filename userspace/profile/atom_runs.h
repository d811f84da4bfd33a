/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Atom runs, as Android's branch lists hold them: a start address, and the outcomes of the
 * branches that followed. Turning an atom run into ranges needs the binary's code.
 */
#ifndef PROFILE_ATOM_RUNS_H
#define PROFILE_ATOM_RUNS_H

#include "util/util.h"

struct atom_run {
	/* If not 0, @address is a run-time kernel address, and this was the address of _stext. */
	u64 kernel_start;
	u64 address;
	u32 nr_atoms;
	const u8 *atoms; /* one bit for each branch, least significant first; 1 means taken */
	u64 count;
};

static inline size_t atom_run_size(const struct atom_run *run)
{
	return (run->nr_atoms + 7ULL) / 8;
}

/* Orders two struct atom_run by kernel start, then address, then atoms. */
int atom_runs_compare(const void *run_a, const void *run_b, void *unused);
/*
 * Adds @run to the tree *@runs, which is NULL while empty. A new run is copied, and the count
 * of an equal run is increased. Returns the run in the tree.
 */
struct atom_run *atom_runs_add(GTree **runs, const struct atom_run *run);
/* Adds each run of @other, with its count multiplied by @weight. */
void atom_runs_merge(GTree **runs, GTree *other, u64 weight);
/* Returns the total number of branches that @runs executed. */
u64 atom_runs_count_branches(GTree *runs);

/* Iterates in the order of atom_runs_compare(). @runs may be NULL. */
#define atom_runs_for_each(run, runs)                                           \
	for (GTreeNode *node_ = (runs) ? g_tree_node_first(runs) : NULL; node_; \
	     node_ = g_tree_node_next(node_))                                   \
		for (const struct atom_run *run = g_tree_node_key(node_); (run); (run) = NULL)

#endif /* PROFILE_ATOM_RUNS_H */
