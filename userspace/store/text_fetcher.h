/* SPDX-License-Identifier: GPL-2.0 */
/* Fetches the contents of the texts that a window names from the module, once for each. */
#ifndef STORE_TEXT_FETCHER_H
#define STORE_TEXT_FETCHER_H

#include "etmtrace/text_file.h"
#include "kernel/module.h"

/* A zeroed fetcher is ready. */
struct text_fetcher {
	struct module *module; /* a socket of its own, because the caller's is reading the ring */
	u64 instance; /* of the current window */
	GHashTable *seen; /* the numbers of texts */
};

/* Receives the number of a text. */
typedef int (*text_fn)(void *context, u32 number);

/* Call this with every record. Calls @fn with each text that @record is the first to name. */
int text_fetcher_scan(struct text_fetcher *fetcher, const struct profcollect_record *record,
		      text_fn fn, void *context);
/* Calls @fn as text_make_parts() does. Only warns if the module no longer has the text. */
int text_fetcher_fetch(struct text_fetcher *fetcher, u32 number, text_part_fn fn, void *context);
/*
 * Fetches the current texts of the module @instance, and keeps their records for every fetcher of
 * this process. During a recording, that work would be traced and could fill the ring.
 */
int text_fetcher_prefetch(u64 instance);
/* Makes every text new again, and closes the socket. */
void text_fetcher_clear(struct text_fetcher *fetcher);

#endif /* STORE_TEXT_FETCHER_H */
