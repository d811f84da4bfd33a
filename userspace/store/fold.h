/* SPDX-License-Identifier: GPL-2.0 */
/* Adds up the profiles in output/, so that they take less room. The caller holds the output lock. */
#ifndef STORE_FOLD_H
#define STORE_FOLD_H

#include "load/load.h"
#include "store/store.h"

/*
 * Replaces the profiles by their sums. Leaves alone the profiles of held traces, which may yet be
 * decoded again, and those of other tools. See store/sent.h for why several sums may remain.
 */
int fold_profiles(const struct store *store, const struct load_options *options);
/* Counts the profiles that are not those of held traces. This needs no lock. */
unsigned int fold_count_profiles(const struct store *store);

#endif /* STORE_FOLD_H */
