// SPDX-License-Identifier: GPL-2.0
#include "analysis/code_totals.h"

struct code_totals code_totals_of(const struct binary_profile *entry)
{
	struct code_totals totals = {
		.instructions = entry->instructions,
		.taken_branches = counts_sum(&entry->counts[COUNT_TAKEN]),
		.samples = counts_sum(&entry->counts[COUNT_SAMPLES]),
		.samples_with_period = counts_sum(&entry->counts[COUNT_SAMPLES_WITH_PERIOD]),
		.periods = counts_sum(&entry->counts[COUNT_PERIODS]),
	};

	for (int kind = 0; kind < NR_RANGE_KINDS; kind++)
		totals.ranges = add_saturating(totals.ranges, counts_sum(&entry->counts[kind]));
	return totals;
}

void code_totals_add(struct code_totals *sum, const struct code_totals *more)
{
	sum->instructions = add_saturating(sum->instructions, more->instructions);
	sum->ranges = add_saturating(sum->ranges, more->ranges);
	sum->taken_branches = add_saturating(sum->taken_branches, more->taken_branches);
	sum->samples = add_saturating(sum->samples, more->samples);
	sum->samples_with_period =
		add_saturating(sum->samples_with_period, more->samples_with_period);
	sum->periods = add_saturating(sum->periods, more->periods);
}

double code_totals_weighted_samples(const struct code_totals *part, const struct code_totals *whole)
{
	if (!whole->periods)
		return (double)part->samples;
	return (double)(part->samples - MIN(part->samples, part->samples_with_period)) +
	       (double)part->periods / (double)whole->periods * (double)whole->samples_with_period;
}

struct code_totals code_totals_of_profile(const struct profile *profile)
{
	struct code_totals sum = {};
	GHashTableIter iter;
	void *entry;

	g_hash_table_iter_init(&iter, profile->binaries);
	while (g_hash_table_iter_next(&iter, NULL, &entry)) {
		struct code_totals totals = code_totals_of(entry);

		code_totals_add(&sum, &totals);
	}
	return sum;
}

/* A range may run on into the next function. Each function gets the instructions that it holds. */
static void credit_range(const struct functions *functions, struct code_totals *totals,
			 const struct count *range)
{
	const struct function *function = functions_at(functions, range->from);

	for (u64 at = range->from; function; function = functions_at(functions, at)) {
		u64 last = MIN(range->to, function->address + function->size - 1);
		u64 *sum = &totals[function - functions->entries].instructions;

		*sum = add_saturating(*sum,
				      mul_saturating(instructions_in(at, last), range->count));
		if (last == range->to)
			break;
		at = last + 1;
	}
}

struct code_totals *code_totals_by_function(const struct binary_profile *entry,
					    const struct functions *functions)
{
	struct code_totals *totals = g_new0(struct code_totals, functions->len);

	for (int kind = 0; kind < NR_RANGE_KINDS; kind++)
		counts_for_each(range, &entry->counts[kind])
			credit_range(functions, totals, range);
	counts_for_each(sample, &entry->counts[COUNT_SAMPLES]) {
		const struct function *function = functions_at(functions, sample->from);
		const struct code_totals more = {
			.samples = sample->count,
			.samples_with_period = counts_get(&entry->counts[COUNT_SAMPLES_WITH_PERIOD],
							  sample->from, sample->to),
			.periods =
				counts_get(&entry->counts[COUNT_PERIODS], sample->from, sample->to),
		};

		if (function)
			code_totals_add(&totals[function - functions->entries], &more);
	}
	return totals;
}
