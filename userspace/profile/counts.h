/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table of saturating counts, keyed by a pair of addresses. A zeroed table is empty. */
#ifndef PROFILE_COUNTS_H
#define PROFILE_COUNTS_H

#include "util/util.h"

struct count {
	u64 from;
	u64 to;
	u64 count;
};

struct counts {
	struct count *entries; /* in order of insertion */
	size_t len;
	/*
	 * An open-addressed index of 2^@index_bits slots. An empty slot is 0. In any other
	 * slot, the low @index_bits bits are the position in @entries plus 1, and the high
	 * bits are a tag taken from the key's hash.
	 */
	u32 *index;
	unsigned int index_bits;
};

#define counts_for_each(entry, table)                      \
	for (const struct count *entry = (table)->entries; \
	     (entry) && (entry) < (table)->entries + (table)->len; (entry)++)

/* Allocates room for @more entries in one step, which is faster than growing repeatedly. */
void counts_reserve(struct counts *counts, size_t more);
/* Adds @count to the entry for (@from, @to). A @count of 0 creates no entry. */
void counts_add(struct counts *counts, u64 from, u64 to, u64 count);
/* Returns 0 if there is no such entry. */
u64 counts_get(const struct counts *counts, u64 from, u64 to);
u64 counts_sum(const struct counts *counts);
/* Adds each count of @other, multiplied by @weight. */
void counts_merge(struct counts *counts, const struct counts *other, u64 weight);
/* Multiplies each count by @factor, and rounds it. A merge drops the counts that become 0. */
void counts_scale(struct counts *counts, double factor);
/* Returns a copy of the entries, sorted by @from and then @to. The caller frees the copy. */
struct count *counts_sorted(const struct counts *counts);
void counts_clear(struct counts *counts);

#endif /* PROFILE_COUNTS_H */
