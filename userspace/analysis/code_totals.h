/* SPDX-License-Identifier: GPL-2.0 */
/* Sums how much code ran in a profile, in one binary, or in each function of a binary. */
#ifndef ANALYSIS_CODE_TOTALS_H
#define ANALYSIS_CODE_TOTALS_H

#include "profile/instruction_counts.h"
#include "symbols/functions.h"

struct code_totals {
	u64 instructions;
	u64 ranges;
	u64 taken_branches;
	u64 samples;
	u64 samples_with_period;
	u64 periods;
};

/* The length of a range of A64 code, given the addresses of its first and last instructions. */
static inline u64 instructions_in(u64 first, u64 last)
{
	return (last - first) / A64_INSTRUCTION_SIZE + 1;
}

struct code_totals code_totals_of(const struct binary_profile *entry);
struct code_totals code_totals_of_profile(const struct profile *profile);
void code_totals_add(struct code_totals *sum, const struct code_totals *more);
/* Returns the samples of @part, weighed by their periods so that those of @whole keep their sum. */
double code_totals_weighted_samples(const struct code_totals *part,
				    const struct code_totals *whole);
/*
 * Returns an array with one element for each of @functions, for the caller to free. Only the
 * instructions and the samples are filled in.
 */
struct code_totals *code_totals_by_function(const struct binary_profile *entry,
					    const struct functions *functions);

#endif /* ANALYSIS_CODE_TOTALS_H */
