/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the texts that the data directory's traces need, in kernel/. Hold the journal lock. */
#ifndef STORE_TEXT_STORE_H
#define STORE_TEXT_STORE_H

#include "store/store.h"
#include "store/text_fetcher.h"

/* Stores the texts that @record names, unless they have files. Call this with every record. */
int text_store_scan(const struct store *store, struct text_fetcher *fetcher,
		    const struct profcollect_record *record);
/* Removes the texts of every load of the module but @instance. No trace may need them. */
int text_store_remove_others(const struct store *store, u64 instance);

#endif /* STORE_TEXT_STORE_H */
