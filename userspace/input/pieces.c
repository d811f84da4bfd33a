// SPDX-License-Identifier: GPL-2.0
/*
 * The index is a segment tree. Its leaves are the stretches between the pieces' bounds, and each piece
 * is listed in the few nodes that together cover it. The pieces of one node share addresses, so they
 * were mapped one after another, and a binary search by time finds the only candidate.
 */
#include "input/pieces.h"

struct piece_index {
	const GArray *pieces;
	GArray *bounds; /* every start and end, sorted */
	GArray *entries; /* see entry_of(); sorted */
};

static u64 entry_of(u64 node, u32 piece)
{
	return node << 32 | piece;
}

guint count_up_to(const GArray *sorted, u64 limit)
{
	size_t size = g_array_get_element_size((GArray *)sorted);
	guint low = 0, high = sorted->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (*(const u64 *)(sorted->data + middle * size) <= limit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int compare_numbers(const void *a, const void *b)
{
	return compare_u64(*(const u64 *)a, *(const u64 *)b);
}

/* The children of node N are 2N and 2N + 1. Returns 0 below the first bound. */
static guint leaf_at(const struct piece_index *index, u64 address)
{
	guint count = count_up_to(index->bounds, address);

	return count ? index->bounds->len + count - 1 : 0;
}

static void add_entries(struct piece_index *index, u32 piece, const struct region *region)
{
	guint left = leaf_at(index, region->start), right = leaf_at(index, region->end);

	for (; left < right; left /= 2, right /= 2) {
		if (left % 2)
			g_array_append_vals(index->entries, &(u64){ entry_of(left++, piece) }, 1);
		if (right % 2)
			g_array_append_vals(index->entries, &(u64){ entry_of(--right, piece) }, 1);
	}
}

struct piece_index *piece_index_new(const GArray *pieces)
{
	const struct piece *all = (const struct piece *)pieces->data;
	struct piece_index *index = g_new(struct piece_index, 1);

	*index = (struct piece_index){ pieces, g_array_new(false, false, sizeof(u64)),
				       g_array_new(false, false, sizeof(u64)) };
	for (guint i = 0; i < pieces->len; i++)
		g_array_append_vals(index->bounds,
				    (u64[]){ all[i].region.start, all[i].region.end }, 2);
	g_array_sort(index->bounds, compare_numbers);
	for (guint i = 0; i < pieces->len; i++)
		if (all[i].mapped_at < all[i].unmapped_at)
			add_entries(index, i, &all[i].region);
	g_array_sort(index->entries, compare_numbers);
	return index;
}

void piece_index_free(struct piece_index *index)
{
	g_array_unref(index->bounds);
	g_array_unref(index->entries);
	g_free(index);
}

const struct region *piece_index_find(const struct piece_index *index, u64 address, u64 time)
{
	guint nr_mapped = count_up_to(index->pieces, time);

	for (guint node = leaf_at(index, address); node && nr_mapped; node /= 2) {
		guint count = count_up_to(index->entries, entry_of(node, nr_mapped - 1));
		u64 entry = count ? g_array_index(index->entries, u64, count - 1) : 0;
		const struct piece *piece = &g_array_index(index->pieces, struct piece, (u32)entry);

		if (entry >> 32 == node && piece->unmapped_at > time)
			return &piece->region;
	}
	return NULL;
}
