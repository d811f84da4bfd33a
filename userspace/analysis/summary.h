/* SPDX-License-Identifier: GPL-2.0 */
/* What "summary" finds out. */
#ifndef ANALYSIS_SUMMARY_H
#define ANALYSIS_SUMMARY_H

#include "analysis/code_totals.h"
#include "analysis/histogram.h"
#include "symbols/image.h"

struct binary_summary {
	const struct binary *binary;
	struct code_totals code_totals;
	/* What a branch list holds for it that could not be followed through its code. */
	struct {
		u64 addresses;
		u64 entries;
		u64 count;
		u64 branches;
	} unexpanded;
	u64 nr_functions; /* 0 if it has no symbols */
	u64 nr_executed;
	bool stripped;
	double agreement; /* from 0 to 1; negative if only one window or profile has it */
};

struct function_summary {
	const struct binary *binary;
	char *symbol;
	u64 address;
	u64 instructions;
	u64 samples;
};

enum verdict { CHECKSUMS_NONE, CHECKSUMS_OK, CHECKSUMS_DAMAGED };

struct summary {
	unsigned int nr_inputs;
	unsigned int nr_skipped;
	u64 nr_profiles; /* stored ones */
	struct totals totals;
	struct code_totals code_totals;
	enum verdict checksums;
	/* A thread counts once in each window. */
	u64 nr_threads;
	u64 nr_known_threads;
	struct histogram activity; /* trace bytes over real time */
	GArray *binaries; /* struct binary_summary, hottest first */
	GArray *functions; /* struct function_summary, hottest first */
	unsigned int top; /* how many to show */
};

#define ACTIVITY_COLUMNS 60

/*
 * Fills in the amounts, the binaries and the functions. @half holds a part of
 * @profile, with which the rest is compared.
 */
void summary_rank(struct summary *summary, const struct profile *profile,
		  const struct profile *half, struct images *images);

#endif /* ANALYSIS_SUMMARY_H */
