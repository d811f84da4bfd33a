/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What Android's branch lists hold: runs of atoms, which become ranges only once
 * they are followed through the binary's code.
 */
#ifndef PROFILE_ATOM_RUNS_H
#define PROFILE_ATOM_RUNS_H

#include "util/util.h"

struct atom_run {
	u64 kernel_start; /* if not 0, @address is a run-time one, and this was _stext */
	u64 address;
	u32 nr_atoms;
	const u8 *atoms; /* from the least significant bit; 1 is taken */
	u64 count;
};

static inline size_t atom_run_size(const struct atom_run *run)
{
	return (run->nr_atoms + 7ULL) / 8;
}

/* Adds a copy of @run to the set at @runs, which is NULL while empty, and gives the sum. */
struct atom_run *atom_runs_add(GTree **runs, const struct atom_run *run);
void atom_runs_merge(GTree **runs, GTree *other, u64 weight);
/* How many branches were executed in all. */
u64 atom_runs_count_branches(GTree *runs);

/* By kernel start, then address, then atoms. */
#define atom_runs_for_each(run, runs)                                           \
	for (GTreeNode *node_ = (runs) ? g_tree_node_first(runs) : NULL; node_; \
	     node_ = g_tree_node_next(node_))                                   \
		for (const struct atom_run *run = g_tree_node_key(node_); (run); (run) = NULL)

#endif /* PROFILE_ATOM_RUNS_H */
