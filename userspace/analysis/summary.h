/* SPDX-License-Identifier: GPL-2.0 */
/* Loads inputs and works out what they hold and what was lost, for "profcollectctl summary". */
#ifndef ANALYSIS_SUMMARY_H
#define ANALYSIS_SUMMARY_H

#include "analysis/histogram.h"
#include "analysis/ranking.h"
#include "load/load.h"

/* Into how many buckets the activity histogram is divided for printing. */
#define SUMMARY_ACTIVITY_BUCKETS 60

enum checksum_verdict {
	CHECKSUMS_NONE, /* no input has checksums */
	CHECKSUMS_OK,
	CHECKSUMS_DAMAGED, /* some input is corrupt or truncated */
};

struct summary {
	unsigned int nr_inputs;
	unsigned int nr_skipped; /* inputs that could not be read */
	u64 nr_profiles; /* stored profiles that were read */
	enum checksum_verdict checksums;
	struct profile *sum; /* of all parts of all inputs */
	struct code_totals executed;
	u64 nr_threads; /* a thread counts once for each capture that has it */
	u64 nr_known_threads; /* the threads whose process is known */
	struct histogram activity; /* trace bytes over real time */
	struct ranking ranking;
	unsigned int top; /* how many binaries and functions to show */
};

/*
 * Summarises @inputs, an array of struct weighted_input. An input that cannot be read is reported
 * and skipped, and the function fails only if every input is. Call summary_clear() either way.
 */
int summary_gather(struct summary *summary, GArray *inputs, const struct load_options *options,
		   unsigned int top);
void summary_clear(struct summary *summary);

/* Fails, with a message that starts with @name and gives the cause, if the inputs are empty. */
int summary_require_content(const struct summary *summary, const char *name);

#endif /* ANALYSIS_SUMMARY_H */
