/* SPDX-License-Identifier: GPL-2.0 */
/* Turns traces into profiles, and many profiles into one. These need journal_lock_output(). */
#ifndef STORE_PROCESS_H
#define STORE_PROCESS_H

#include "load/load.h"
#include "store/store.h"

struct process_counts {
	unsigned int traces; /* taken up */
	unsigned int failed; /* of those, the ones that are held and have no profile */
};

/*
 * Each trace becomes the profile of the same name. One that does not decode in
 * full, because it or a binary is not in order, is also kept in trace/held/.
 * That is no error here. Adds to @counts.
 */
int process_new_traces(const struct store *store, const struct load_options *options,
		       struct process_counts *counts);
/* Decodes the held traces again. Their new profiles take the place of the old ones. */
int process_held_traces(const struct store *store, const struct load_options *options);

/* Replaces the profiles that are final, those with no held trace, by their sum. */
int process_fold_profiles(const struct store *store, const struct load_options *options);

/* How many files process_new_traces() and process_fold_profiles() would take up. These need no lock. */
unsigned int process_count_new_traces(const struct store *store);
unsigned int process_count_foldable(const struct store *store);

#endif /* STORE_PROCESS_H */
