// SPDX-License-Identifier: GPL-2.0
#include "profile/atom_runs.h"

int atom_runs_compare(const void *run_a, const void *run_b, void *unused)
{
	const struct atom_run *a = run_a, *b = run_b;

	return compare_u64(a->kernel_start, b->kernel_start) ?:
		       compare_u64(a->address, b->address)   ?:
		       compare_u64(a->nr_atoms, b->nr_atoms) ?:
		       memcmp(a->atoms, b->atoms, atom_run_size(a));
}

struct atom_run *atom_runs_add(GTree **runs, const struct atom_run *run)
{
	struct atom_run *sum;

	if (!*runs)
		*runs = g_tree_new_full(atom_runs_compare, NULL, g_free, NULL);
	sum = g_tree_lookup(*runs, run);
	if (sum) {
		sum->count = add_saturating(sum->count, run->count);
		return sum;
	}
	sum = g_malloc(sizeof(*sum) + atom_run_size(run));
	*sum = *run;
	sum->atoms = memcpy(sum + 1, run->atoms, atom_run_size(run));
	g_tree_insert(*runs, sum, sum);
	return sum;
}

void atom_runs_merge(GTree **runs, GTree *other, u64 weight)
{
	atom_runs_for_each(run, other) {
		struct atom_run weighted = *run;

		weighted.count = mul_saturating(run->count, weight);
		atom_runs_add(runs, &weighted);
	}
}

u64 atom_runs_count_branches(GTree *runs)
{
	u64 atoms = 0;

	atom_runs_for_each(run, runs)
		atoms = add_saturating(atoms, mul_saturating(run->nr_atoms, run->count));
	return atoms;
}
