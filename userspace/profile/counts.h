/* SPDX-License-Identifier: GPL-2.0 */
/* Saturating counts keyed by a pair of addresses. A zeroed table is empty. */
#ifndef PROFILE_COUNTS_H
#define PROFILE_COUNTS_H

#include "util/util.h"

struct count {
	u64 from;
	u64 to;
	u64 count;
};

struct counts {
	struct count *entries; /* in the order of their first counts */
	size_t len;
	u32 *index; /* open addressing: 0, or a tag above 1 more than an entry's position */
	unsigned int index_bits;
};

#define counts_for_each(entry, table)                      \
	for (const struct count *entry = (table)->entries; \
	     (entry) && (entry) < (table)->entries + (table)->len; (entry)++)

/* Makes room for @more entries at once, which is quicker than growing to it. */
void counts_reserve(struct counts *counts, size_t more);
void counts_add(struct counts *counts, u64 from, u64 to, u64 count);
u64 counts_get(const struct counts *counts, u64 from, u64 to);
u64 counts_sum(const struct counts *counts);
/* Adds each count of @other, times @weight. */
void counts_merge(struct counts *counts, const struct counts *other, u64 weight);
/* Its @len entries in order of address, for the caller to free. */
struct count *counts_sorted(const struct counts *counts);
void counts_clear(struct counts *counts);

#endif /* PROFILE_COUNTS_H */
