/* SPDX-License-Identifier: GPL-2.0 */
/* Ranks a profile's binaries and functions, and measures whether enough has been collected. */
#ifndef ANALYSIS_RANKING_H
#define ANALYSIS_RANKING_H

#include "analysis/code_totals.h"
#include "symbols/search.h"

struct binary_summary {
	const struct binary *binary;
	struct code_totals executed;
	double weighted_samples; /* see code_totals_weighted_samples() */
	/* The binary's atom runs that could not be turned into ranges, which needs its image. */
	struct {
		u64 addresses; /* distinct start addresses */
		u64 entries; /* distinct atom runs */
		u64 count; /* the sum of their counts */
		u64 branches; /* the branches that they executed in all */
	} unexpanded;
	u64 nr_functions; /* not counting PLT stubs; 0 if no symbols were found */
	u64 nr_executed; /* how many of those functions have any count */
	bool stripped; /* only the exported functions are known */
	/*
	 * How alike two halves of the binary's counts are, from 0 to 1. Negative if fewer than two
	 * parts have counts for the binary.
	 */
	double agreement;
};

struct function_summary {
	const struct binary *binary;
	char *symbol; /* not demangled */
	u64 address;
	u64 instructions;
	u64 samples;
	double weighted_samples;
};

/* Both arrays are sorted by instructions and then by samples, highest first. */
struct ranking {
	GArray *binaries; /* struct binary_summary */
	GArray *functions; /* struct function_summary, for functions that ran */
};

/*
 * Ranks all the binaries of @profile, and its @max_functions hottest functions. @ranking points
 * into @profile, which must outlive it.
 */
void ranking_init(struct ranking *ranking, const struct profile *profile, struct images *images,
		  unsigned int max_functions);
/* Also accepts a zeroed ranking. */
void ranking_clear(struct ranking *ranking);

#endif /* ANALYSIS_RANKING_H */
