// SPDX-License-Identifier: GPL-2.0
#include "input/layouts.h"

/* The cache starts afresh once it holds this many bytes. */
#define CACHE_SIZE (8 << 20)

struct layouts {
	GMutex lock;
	GHashTable *by_key;
	size_t size;
};

struct layouts *layouts_new(void)
{
	struct layouts *layouts = g_new0(struct layouts, 1);

	g_mutex_init(&layouts->lock);
	layouts->by_key = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						(GDestroyNotify)g_bytes_unref,
						(GDestroyNotify)g_bytes_unref);
	return layouts;
}

void layouts_free(struct layouts *layouts)
{
	g_hash_table_unref(layouts->by_key);
	g_mutex_clear(&layouts->lock);
	g_free(layouts);
}

/* Regions that compare equal put the same code at any address that they share. */
static int compare_contents(const void *region_a, const void *region_b)
{
	const struct region *a = region_a, *b = region_b;

	if (a->kind != REGION_BINARY || b->kind != REGION_BINARY)
		return compare_u64(a->kind, b->kind);
	return compare_u64((uintptr_t)a->binary, (uintptr_t)b->binary) ?:
		       compare_u64(a->start - a->offset, b->start - b->offset);
}

struct edge {
	u64 address;
	guint content; /* the index of the first region with this content */
	int step; /* 1 where a region starts, -1 where it ends */
};

static int compare_edges(const void *a, const void *b)
{
	return compare_u64(((const struct edge *)a)->address, ((const struct edge *)b)->address);
}

static struct edge *sorted_edges(GArray *candidates)
{
	struct edge *edges = g_new(struct edge, 2 * (size_t)candidates->len);
	const struct region *regions = (struct region *)candidates->data;

	g_array_sort(candidates, compare_contents);
	for (guint i = 0, content = 0; i < candidates->len; i++) {
		if (compare_contents(&regions[content], &regions[i]))
			content = i;
		edges[2 * i] = (struct edge){ regions[i].start, content, 1 };
		edges[2 * i + 1] = (struct edge){ regions[i].end, content, -1 };
	}
	if (edges)
		qsort(edges, 2 * (size_t)candidates->len, sizeof(*edges), compare_edges);
	return edges;
}

static void append_region(GArray *regions, const struct region *region)
{
	struct region *last =
		regions->len ? &g_array_index(regions, struct region, regions->len - 1) : NULL;

	if (last && last->end == region->start && !compare_contents(last, region))
		last->end = region->end;
	else
		g_array_append_vals(regions, region, 1);
}

/*
 * Turns overlapping @candidates into disjoint regions. Sweeps the
 * addresses upwards, and counts the different contents that cover each address.
 * More than one content makes the address ambiguous.
 */
static GBytes *flatten(GArray *candidates)
{
	g_autoptr(GArray) regions = g_array_new(false, false, sizeof(struct region));
	g_autofree struct edge *edges = sorted_edges(candidates);
	g_autofree int *depth = g_new0(int, candidates->len);
	guint nr_contents = 0, content = 0;

	for (size_t i = 0; i + 1 < 2 * (size_t)candidates->len; i++) {
		const struct edge *edge = &edges[i];
		struct region region = { edge->address, edge[1].address, REGION_AMBIGUOUS, NULL,
					 0 };
		bool was_open = depth[edge->content];

		depth[edge->content] += edge->step;
		if (was_open != !!depth[edge->content]) {
			nr_contents += was_open ? -1 : 1;
			/*
			 * @content is the XOR of the open contents, so it is exact when one is
			 * open.
			 */
			content ^= edge->content;
		}
		if (!nr_contents || region.start == region.end)
			continue;
		if (nr_contents == 1)
			region = region_slice(&g_array_index(candidates, struct region, content),
					      region.start, region.end);
		append_region(regions, &region);
	}
	return g_bytes_new(regions->data, regions->len * sizeof(struct region));
}

GBytes *layouts_get(struct layouts *layouts, GBytes *key, layout_collect_fn collect)
{
	g_autoptr(GArray) candidates = NULL;
	GBytes *layout;

	g_mutex_lock(&layouts->lock);
	layout = g_hash_table_lookup(layouts->by_key, key);
	if (!layout) {
		if (layouts->size > CACHE_SIZE) {
			g_hash_table_remove_all(layouts->by_key);
			layouts->size = 0;
		}
		candidates = g_array_new(false, false, sizeof(struct region));
		collect(key, candidates);
		layout = flatten(candidates);
		layouts->size += g_bytes_get_size(key) + g_bytes_get_size(layout);
		g_hash_table_insert(layouts->by_key, g_bytes_ref(key), layout);
	}
	g_bytes_ref(layout);
	g_mutex_unlock(&layouts->lock);
	return layout;
}
