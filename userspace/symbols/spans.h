/* SPDX-License-Identifier: GPL-2.0 */
/* A table that maps ranges of addresses to pointers. A zeroed table is empty. */
#ifndef SYMBOLS_SPANS_H
#define SYMBOLS_SPANS_H

#include "util/util.h"

struct span {
	u64 start;
	u64 end; /* exclusive */
	void *value;
};

struct spans {
	struct span *entries;
	size_t len;
};

void spans_add(struct spans *spans, u64 start, u64 end, void *value);
/*
 * Sorts the table, which spans_find() requires. Where spans overlap, the shared addresses go
 * to the span that starts lowest or, if the starts are equal, to the span that was added
 * first.
 */
void spans_sort(struct spans *spans);
/*
 * Returns the value of the span that contains @address, or NULL. If the result changes at some
 * higher address below *@end, lowers *@end to that address.
 */
void *spans_find(const struct spans *spans, u64 address, u64 *end);

#endif /* SYMBOLS_SPANS_H */
