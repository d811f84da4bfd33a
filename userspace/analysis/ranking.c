// SPDX-License-Identifier: GPL-2.0
#include "analysis/ranking.h"

static void count_unexpanded(struct binary_summary *summary, GTree *runs)
{
	const struct atom_run *previous = NULL;

	atom_runs_for_each(run, runs) {
		summary->unexpanded.addresses += !previous || previous->address != run->address;
		summary->unexpanded.entries++;
		summary->unexpanded.count = add_saturating(summary->unexpanded.count, run->count);
		previous = run;
	}
	summary->unexpanded.branches = atom_runs_count_branches(runs);
}

/* The number of instructions in all ranges. A sample is a range of one instruction. */
static double weight_of(const struct counts *ranges)
{
	double weight = 0;

	counts_for_each(range, ranges)
		weight += (double)range->count * (double)instructions_in(range->from, range->to);
	return weight;
}

/*
 * Compares the half of @entry with the rest. Each range has a share of the weight of either side, and
 * the result is the sum of the smaller shares: 1 if the sides have the same distribution, and 0 if
 * they have no range in common. Returns -1 if either side is empty.
 */
static double agreement(const struct binary_profile *entry)
{
	double half_weight = weight_of(&entry->half), rest_weight, shared = 0;
	struct counts rest = {}, whole = {};

	binary_profile_sum_execution(entry, &whole);
	counts_for_each(range, &whole)
		counts_add(&rest, range->from, range->to,
			   range->count - MIN(range->count,
					      counts_get(&entry->half, range->from, range->to)));
	rest_weight = weight_of(&rest);
	counts_for_each(range, &rest)
		shared += (double)instructions_in(range->from, range->to) *
			  MIN((double)range->count / rest_weight,
			      (double)counts_get(&entry->half, range->from, range->to) /
				      MAX(half_weight, 1));
	counts_clear(&whole);
	counts_clear(&rest);
	return half_weight && rest_weight ? MIN(shared, 1) : -1;
}

static void add_functions(GArray *all, struct binary_summary *summary,
			  const struct binary_profile *entry, const struct functions *functions,
			  const struct code_totals *whole)
{
	g_autofree struct code_totals *totals = code_totals_by_function(entry, functions);

	summary->stripped = functions->stripped;
	for (size_t i = 0; i < functions->len; i++) {
		const struct function *function = &functions->entries[i];
		struct function_summary ranked = {
			entry->binary,	   NULL,
			function->address, totals[i].instructions,
			totals[i].samples, code_totals_weighted_samples(&totals[i], whole)
		};
		bool ran = ranked.instructions || ranked.samples;

		summary->nr_functions += !function->is_stub;
		summary->nr_executed += !function->is_stub && ran;
		if (!ran)
			continue;
		ranked.symbol = g_strdup(function->name);
		g_array_append_val(all, ranked);
	}
}

static int compare_doubles(double a, double b)
{
	return (a > b) - (a < b);
}

/* GLib's sort is stable, so ties stay in order of path and address. */
static int hottest_binary_first(const void *summary_a, const void *summary_b)
{
	const struct binary_summary *a = summary_a, *b = summary_b;

	return compare_u64(b->executed.instructions, a->executed.instructions)	 ?:
		       compare_doubles(b->weighted_samples, a->weighted_samples) ?:
		       compare_u64(b->unexpanded.branches, a->unexpanded.branches);
}

static int hottest_function_first(const void *summary_a, const void *summary_b)
{
	const struct function_summary *a = summary_a, *b = summary_b;

	return compare_u64(b->instructions, a->instructions) ?:
		       compare_doubles(b->weighted_samples, a->weighted_samples);
}

static void clear_function(void *function)
{
	g_free(((struct function_summary *)function)->symbol);
}

void ranking_init(struct ranking *ranking, const struct profile *profile, struct images *images,
		  unsigned int max_functions)
{
	g_autoptr(GPtrArray) entries = profile_sorted(profile);
	const struct code_totals whole = code_totals_of_profile(profile);

	ranking->binaries = g_array_new(false, false, sizeof(struct binary_summary));
	ranking->functions = g_array_new(false, false, sizeof(struct function_summary));
	g_array_set_clear_func(ranking->functions, clear_function);

	for (guint i = 0; i < entries->len; i++) {
		const struct binary_profile *entry = entries->pdata[i];
		struct binary_summary binary = { .binary = entry->binary,
						 .executed = code_totals_of(entry) };
		bool counted = binary_profile_has_counts(entry);
		struct functions *functions;

		if (!counted && !entry->atom_runs)
			continue;
		binary.weighted_samples = code_totals_weighted_samples(&binary.executed, &whole);
		count_unexpanded(&binary, entry->atom_runs);
		binary.agreement = agreement(entry);
		if (counted && !binary_is_snapshot_dump(entry->binary) &&
		    !functions_load(images, entry->binary, &functions)) {
			add_functions(ranking->functions, &binary, entry, functions, &whole);
			functions_free(functions);
		}
		g_array_append_val(ranking->binaries, binary);
	}
	g_array_sort(ranking->binaries, hottest_binary_first);
	g_array_sort(ranking->functions, hottest_function_first);
	g_array_set_size(ranking->functions, MIN(ranking->functions->len, max_functions));
}

void ranking_clear(struct ranking *ranking)
{
	g_clear_pointer(&ranking->binaries, g_array_unref);
	g_clear_pointer(&ranking->functions, g_array_unref);
}
