/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decodes the data directory's traces into profiles. The
 * caller holds the output lock, from journal_lock_output(), except where noted.
 */
#ifndef STORE_PROCESS_H
#define STORE_PROCESS_H

#include "load/load.h"
#include "store/store.h"

struct process_counts {
	unsigned int traces; /* the traces that were attempted */
	unsigned int failed; /* the attempted traces that gave no profile, and are held traces */
};

/*
 * Decodes each trace in trace/ into the profile with the same stem, and removes
 * the trace. A trace that is damaged, or needs a missing or mismatched binary, is
 * moved to trace/held/ instead. That is not an error. Adds to @counts.
 */
int process_new_traces(const struct store *store, const struct load_options *options,
		       struct process_counts *counts);
/* Decodes the held traces again, and replaces their profiles. */
int process_held_traces(const struct store *store, const struct load_options *options);

/* Counts the files that process_new_traces() would read. No lock is needed. */
unsigned int process_count_new_traces(const struct store *store);

#endif /* STORE_PROCESS_H */
