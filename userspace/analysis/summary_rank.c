// SPDX-License-Identifier: GPL-2.0
/* Ranks binaries and functions, and measures whether enough has been collected. */
#include "analysis/summary.h"

static void count_unexpanded(struct binary_summary *summary, GTree *runs)
{
	const struct atom_run *last = NULL;

	atom_runs_for_each(run, runs) {
		summary->unexpanded.addresses += !last || last->address != run->address;
		summary->unexpanded.entries++;
		summary->unexpanded.count = add_saturating(summary->unexpanded.count, run->count);
		last = run;
	}
	summary->unexpanded.branches = atom_runs_count_branches(runs);
}

/* What ran, by range or by sampled address. */
static const enum count_kind executed[] = { COUNT_TAKEN, COUNT_NOT_TAKEN, COUNT_CUT,
					    COUNT_SAMPLES };

static double weight_of(const struct binary_profile *entry)
{
	double weight = 0;

	for (size_t i = 0; i < ARRAY_SIZE(executed); i++)
		counts_for_each(range, &entry->counts[executed[i]])
			weight += (double)range->count *
				  (double)instructions_in(range->from, range->to);
	return weight;
}

/* The share of execution that both halves give to the same ranges, ending the same way. */
static double agreement(const struct binary_profile *whole, const struct binary_profile *half)
{
	double half_weight = half ? weight_of(half) : 0;
	double rest_weight = weight_of(whole) - half_weight, shared = 0;

	if (!half || half_weight <= 0 || rest_weight <= 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(executed); i++) {
		counts_for_each(range, &half->counts[executed[i]]) {
			u64 rest = counts_get(&whole->counts[executed[i]], range->from, range->to) -
				   range->count;

			shared +=
				(double)instructions_in(range->from, range->to) *
				MIN((double)range->count / half_weight, (double)rest / rest_weight);
		}
	}
	return MIN(shared, 1);
}

static void add_functions(GArray *all, struct binary_summary *summary,
			  const struct binary_profile *entry, const struct functions *functions)
{
	g_autofree struct code_totals *code_totals = code_totals_by_function(entry, functions);

	summary->stripped = functions->stripped;
	for (size_t i = 0; i < functions->len; i++) {
		const struct function *function = &functions->entries[i];
		struct function_summary hot = { entry->binary, NULL, function->address,
						code_totals[i].instructions,
						code_totals[i].samples };
		bool ran = hot.instructions || hot.samples;

		summary->nr_functions += !function->is_stub;
		summary->nr_executed += !function->is_stub && ran;
		if (!ran)
			continue;
		hot.symbol = g_strdup(function->name);
		g_array_append_val(all, hot);
	}
}

/* GLib's sort is stable, so ties stay in order of path and address. */
static int by_binary_heat(const void *summary_a, const void *summary_b)
{
	const struct binary_summary *a = summary_a, *b = summary_b;

	return compare_u64(b->code_totals.instructions, a->code_totals.instructions) ?:
		       compare_u64(b->code_totals.samples, a->code_totals.samples)   ?:
		       compare_u64(b->unexpanded.branches, a->unexpanded.branches);
}

static int by_function_heat(const void *summary_a, const void *summary_b)
{
	const struct function_summary *a = summary_a, *b = summary_b;

	return compare_u64(b->instructions, a->instructions) ?: compare_u64(b->samples, a->samples);
}

static void clear_function(void *function)
{
	g_free(((struct function_summary *)function)->symbol);
}

void summary_rank(struct summary *summary, const struct profile *profile,
		  const struct profile *half, struct images *images)
{
	g_autoptr(GPtrArray) entries = profile_sorted(profile);

	summary->binaries = g_array_new(false, false, sizeof(struct binary_summary));
	summary->functions = g_array_new(false, false, sizeof(struct function_summary));
	g_array_set_clear_func(summary->functions, clear_function);

	for (guint i = 0; i < entries->len; i++) {
		const struct binary_profile *entry = entries->pdata[i];
		struct binary_summary binary = { .binary = entry->binary,
						 .code_totals = code_totals_of(entry) };
		bool counted = binary_profile_has_counts(entry);
		struct functions *functions;

		if (!counted && !entry->atom_runs)
			continue;
		count_unexpanded(&binary, entry->atom_runs);
		binary.agreement =
			agreement(entry, g_hash_table_lookup(half->binaries, entry->binary));
		if (counted && !entry->binary->is_dump &&
		    !functions_load(images, entry->binary, &functions)) {
			add_functions(summary->functions, &binary, entry, functions);
			functions_free(functions);
		}
		code_totals_add(&summary->code_totals, &binary.code_totals);
		g_array_append_val(summary->binaries, binary);
	}
	g_array_sort(summary->binaries, by_binary_heat);
	g_array_sort(summary->functions, by_function_heat);
	g_array_set_size(summary->functions, MIN(summary->functions->len, summary->top));
}
