// SPDX-License-Identifier: GPL-2.0
#include "profile/counts.h"
#include "util/hash.h"

#define MIN_INDEX_BITS 4
#define DIGIT_BITS 11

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
	u64 hash = hash_pair(from, to);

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

static bool has_zero(const struct counts *counts)
{
	counts_for_each(entry, counts)
		if (!entry->count)
			return true;
	return false;
}

static void copy(struct counts *counts, const struct counts *other)
{
	counts_clear(counts);
	*counts = *other;
	counts->entries = g_new(struct count, capacity(other));
	memcpy(counts->entries, other->entries, other->len * sizeof(struct count));
	counts->index = g_memdup2(other->index, BIT(other->index_bits) * sizeof(u32));
}

void counts_merge(struct counts *counts, const struct counts *other, u64 weight)
{
	/* An input is often the only one, or the first. Copying its index is faster than hashing. */
	if (!counts->len && other->len && weight == 1 && !has_zero(other)) {
		copy(counts, other);
		return;
	}
	counts_for_each(entry, other)
		counts_add(counts, entry->from, entry->to, mul_saturating(entry->count, weight));
}

void counts_scale(struct counts *counts, double factor)
{
	for (size_t i = 0; i < counts->len; i++)
		counts->entries[i].count = scale_saturating(counts->entries[i].count, factor);
}

static int by_address(const void *entry_a, const void *entry_b)
{
	const struct count *a = entry_a, *b = entry_b;

	return compare_u64(a->from, b->from) ?: compare_u64(a->to, b->to);
}

/* One pass of a radix sort, by the digit of @from that starts at bit @shift. */
static void distribute(struct count *out, const struct count *in, size_t len, unsigned int shift)
{
	size_t next[BIT(DIGIT_BITS)] = {}, sum = 0;

	for (size_t i = 0; i < len; i++)
		next[(in[i].from >> shift) % BIT(DIGIT_BITS)]++;
	for (size_t digit = 0; digit < BIT(DIGIT_BITS); digit++) {
		sum += next[digit];
		next[digit] = sum - next[digit];
	}
	for (size_t i = 0; i < len; i++)
		out[next[(in[i].from >> shift) % BIT(DIGIT_BITS)]++] = in[i];
}

/* A binary's addresses differ in only two or three digits, so this is much faster than qsort(). */
static struct count *sort_by_from(struct count *entries, size_t len)
{
	g_autofree struct count *spare = g_new(struct count, len);
	u64 differing = 0;

	for (size_t i = 0; i < len; i++)
		differing |= entries[i].from ^ entries->from;
	while (differing) {
		unsigned int shift = __builtin_ctzll(differing);
		struct count *sorted = spare;

		distribute(sorted, entries, len, shift);
		spare = entries;
		entries = sorted;
		differing &= ~((BIT(DIGIT_BITS) - 1) << shift);
	}
	return entries;
}

struct count *counts_sorted(const struct counts *counts)
{
	struct count *sorted = g_new(struct count, counts->len + 1);

	if (counts->len)
		memcpy(sorted, counts->entries, counts->len * sizeof(*sorted));
	if (counts->len < BIT(DIGIT_BITS) / 4) {
		qsort(sorted, counts->len, sizeof(*sorted), by_address);
		return sorted;
	}
	sorted = sort_by_from(sorted, counts->len);
	for (size_t first = 0, end = 1; first < counts->len; first = end++) {
		while (end < counts->len && sorted[end].from == sorted[first].from)
			end++;
		if (end - first > 1)
			qsort(sorted + first, end - first, sizeof(*sorted), by_address);
	}
	return sorted;
}

void counts_clear(struct counts *counts)
{
	g_free(counts->entries);
	g_free(counts->index);
	*counts = (struct counts){};
}
