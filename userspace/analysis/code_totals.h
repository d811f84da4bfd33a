/* SPDX-License-Identifier: GPL-2.0 */
/* How much ran in a binary, or in each of its functions. */
#ifndef ANALYSIS_CODE_TOTALS_H
#define ANALYSIS_CODE_TOTALS_H

#include "profile/instruction_counts.h"
#include "symbols/functions.h"

struct code_totals {
	u64 instructions;
	u64 ranges;
	u64 taken_branches;
	u64 samples;
};

static inline u64 instructions_in(u64 first, u64 last)
{
	return (last - first) / A64_INSTRUCTION_SIZE + 1;
}

struct code_totals code_totals_of(const struct binary_profile *entry);
struct code_totals code_totals_of_profile(const struct profile *profile);
void code_totals_add(struct code_totals *sum, const struct code_totals *more);
/* The instructions and samples of each of @functions, for the caller to free. */
struct code_totals *code_totals_by_function(const struct binary_profile *entry,
					    const struct functions *functions);

#endif /* ANALYSIS_CODE_TOTALS_H */
