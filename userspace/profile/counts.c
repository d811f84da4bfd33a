// SPDX-License-Identifier: GPL-2.0
#include "profile/counts.h"

#define MIN_INDEX_BITS 4

static size_t capacity(const struct counts *counts)
{
	return BIT(counts->index_bits) / 2;
}

/* The slot of the index that holds a key or would receive it, and the key's tag. */
struct probe {
	u32 *slot;
	u32 tag;
};

/*
 * Returns the entry for a key, or NULL, and fills in @probe. If a slot's tag differs from the
 * key's, the XOR leaves high bits set and the position is out of range. So most collisions are
 * rejected without loading the entry.
 */
static inline struct count *find(const struct counts *counts, u64 from, u64 to, struct probe *probe)
{
	size_t mask = BIT(counts->index_bits) - 1;
	u64 hash = from * 0x9e3779b97f4a7c15ULL;

	hash = (hash ^ hash >> 32 ^ to) * 0xd6e8feb86659fd93ULL;
	probe->tag = hash >> 16 << counts->index_bits;
	for (size_t i = hash >> (64 - counts->index_bits);; i = (i + 1) & mask) {
		u32 position = (counts->index[i] ^ probe->tag) - 1;

		probe->slot = &counts->index[i];
		if (!*probe->slot)
			return NULL;
		if (position < mask && counts->entries[position].from == from &&
		    counts->entries[position].to == to)
			return &counts->entries[position];
	}
}

void counts_reserve(struct counts *counts, size_t more)
{
	if (counts->len + more <= capacity(counts))
		return;
	counts->index_bits = MAX(g_bit_storage(counts->len + more - 1) + 1, MIN_INDEX_BITS);
	counts->entries = g_renew(struct count, counts->entries, capacity(counts));
	g_free(counts->index);
	counts->index = g_new0(u32, BIT(counts->index_bits));
	for (size_t i = 0; i < counts->len; i++) {
		struct probe probe;

		find(counts, counts->entries[i].from, counts->entries[i].to, &probe);
		*probe.slot = probe.tag | (i + 1);
	}
}

void counts_add(struct counts *counts, u64 from, u64 to, u64 count)
{
	struct count *entry;
	struct probe probe;

	if (!count)
		return;
	if (counts->len == capacity(counts))
		counts_reserve(counts, 1);
	entry = find(counts, from, to, &probe);
	if (entry) {
		entry->count = add_saturating(entry->count, count);
		return;
	}
	counts->entries[counts->len] = (struct count){ from, to, count };
	*probe.slot = probe.tag | ++counts->len;
}

u64 counts_get(const struct counts *counts, u64 from, u64 to)
{
	const struct count *entry = counts->len ? find(counts, from, to, &(struct probe){}) : NULL;

	return entry ? entry->count : 0;
}

u64 counts_sum(const struct counts *counts)
{
	u64 sum = 0;

	counts_for_each(entry, counts)
		sum = add_saturating(sum, entry->count);
	return sum;
}

void counts_merge(struct counts *counts, const struct counts *other, u64 weight)
{
	counts_for_each(entry, other)
		counts_add(counts, entry->from, entry->to, mul_saturating(entry->count, weight));
}

static int by_address(const void *entry_a, const void *entry_b)
{
	const struct count *a = entry_a, *b = entry_b;

	return compare_u64(a->from, b->from) ?: compare_u64(a->to, b->to);
}

void counts_scale(struct counts *counts, double factor)
{
	for (size_t i = 0; i < counts->len; i++)
		counts->entries[i].count = scale_saturating(counts->entries[i].count, factor);
}

struct count *counts_sorted(const struct counts *counts)
{
	struct count *sorted = g_new(struct count, counts->len + 1), *next = sorted;

	counts_for_each(entry, counts)
		*next++ = *entry;
	qsort(sorted, counts->len, sizeof(*sorted), by_address);
	return sorted;
}

void counts_clear(struct counts *counts)
{
	g_free(counts->entries);
	g_free(counts->index);
	*counts = (struct counts){};
}
