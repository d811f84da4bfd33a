// SPDX-License-Identifier: GPL-2.0
#include "profile/instruction_counts.h"

/* An address at which a range starts or ends, and by how much the count changes there. */
struct edge {
	u64 address;
	__int128 change;
};

static int compare_edges(gconstpointer a, gconstpointer b)
{
	return compare_u64(((const struct edge *)a)->address, ((const struct edge *)b)->address);
}

static void add_edges(GArray *edges, const struct counts *ranges, unsigned int last_size)
{
	counts_for_each(range, ranges) {
		struct edge pair[] = {
			{ range->from, range->count },
			{ add_saturating(range->to, last_size), -(__int128)range->count },
		};

		if (range->from <= range->to)
			g_array_append_vals(edges, pair, ARRAY_SIZE(pair));
	}
}

GArray *instruction_counts_of(const struct binary_profile *entry, unsigned int last_size)
{
	g_autoptr(GArray) edges = g_array_new(false, false, sizeof(struct edge));
	GArray *counts = g_array_new(false, false, sizeof(struct instruction_count));
	__int128 count = 0;

	for (int kind = 0; kind < NR_RANGE_KINDS; kind++)
		add_edges(edges, &entry->counts[kind], last_size);
	g_array_sort(edges, compare_edges);
	for (guint i = 0; i + 1 < edges->len; i++) {
		const struct edge *edge = &g_array_index(edges, struct edge, i);
		struct instruction_count span = { edge[0].address, edge[1].address, 0 };

		count += edge->change;
		span.count = MIN(count, UINT64_MAX);
		if (span.count && span.start < span.end)
			g_array_append_val(counts, span);
	}
	return counts;
}
