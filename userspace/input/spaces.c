// SPDX-License-Identifier: GPL-2.0
/*
 * spaces_finish() replays the changes to each space once, and turns them into
 * pieces. A piece is a region with the times at which it was mapped and unmapped.
 * A view is built from the pieces that were mapped during its interval. An
 * interval tree finds those pieces, so a view does not have to scan every change.
 */
#include "input/spaces.h"

#include "input/layouts.h"
#include "input/pieces.h"

#define PIECES_MAX (8 << 20)
#define FOREVER UINT64_MAX

struct change {
	u64 time;
	struct region region;
	bool unmap;
};

struct space {
	/* After spaces_finish(), only an unchanged space has a parent, whose pieces it shares. */
	struct space *parent;
	u64 fork_time;
	GArray *changes;
	/* Sorted by mapped_at, as an implicit tree: each subarray's root is its middle element. */
	GArray *pieces;
	GArray *unmap_times; /* of the pieces, sorted */
	struct piece_index *index; /* made on first use */
};

/* The pieces that @space had at any time from @first to @last, inclusive. */
struct source {
	const struct space *space; /* NULL if the mappings are not known */
	u64 first;
	u64 last;
};

/* From @time until the thread's next binding, @thread runs in @space. */
struct binding {
	u64 time;
	struct thread thread;
	struct space *space;
};

struct spaces {
	GPtrArray *spaces; /* the kernel's first, and parents before their children */
	GHashTable *threads; /* tid -> GArray of struct binding */
	GHashTable *binaries;
	GStringChunk *names;
	struct layouts *layouts; /* by an array of struct source */
};

static void space_free(void *data)
{
	struct space *space = data;

	g_array_unref(space->changes);
	g_array_unref(space->pieces);
	g_array_unref(space->unmap_times);
	g_clear_pointer(&space->index, piece_index_free);
	g_free(space);
}

struct spaces *spaces_new(void)
{
	struct spaces *spaces = g_new(struct spaces, 1);

	spaces->spaces = g_ptr_array_new_with_free_func(space_free);
	spaces->threads = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	spaces->binaries = g_hash_table_new_full(binary_hash, binary_equal_in_layout,
						 (GDestroyNotify)binary_free, NULL);
	spaces->names = g_string_chunk_new(1024);
	spaces->layouts = layouts_new();
	spaces_add(spaces, NULL, 0);
	return spaces;
}

void spaces_free(struct spaces *spaces)
{
	if (!spaces)
		return;
	g_ptr_array_unref(spaces->spaces);
	g_hash_table_unref(spaces->threads);
	g_hash_table_unref(spaces->binaries);
	g_string_chunk_free(spaces->names);
	layouts_free(spaces->layouts);
	g_free(spaces);
}

const struct binary *spaces_binary(struct spaces *spaces, const struct binary *binary)
{
	struct binary *copy = g_hash_table_lookup(spaces->binaries, binary);

	if (!copy) {
		struct binary identity = *binary;

		identity.origins = NULL;
		copy = binary_copy(&identity);
		g_hash_table_add(spaces->binaries, copy);
	}
	binary_for_each_origin(origin, binary)
		binary_add_origin(copy, origin);
	return copy;
}

GList *spaces_list_binaries(const struct spaces *spaces)
{
	return g_hash_table_get_keys(spaces->binaries);
}

struct space *spaces_add(struct spaces *spaces, struct space *parent, u64 time)
{
	struct space *space = g_new0(struct space, 1);

	space->parent = parent;
	space->fork_time = time;
	space->changes = g_array_new(false, false, sizeof(struct change));
	space->pieces = g_array_new(false, false, sizeof(struct piece));
	space->unmap_times = g_array_new(false, false, sizeof(u64));
	g_ptr_array_add(spaces->spaces, space);
	return space;
}

struct space *spaces_kernel(struct spaces *spaces)
{
	return spaces->spaces->pdata[0];
}

void spaces_bind(struct spaces *spaces, const struct thread *thread, struct space *space, u64 time)
{
	GArray *bindings = g_hash_table_lookup(spaces->threads, GUINT_TO_POINTER(thread->tid));
	struct binding binding = { time, *thread, space };

	if (!bindings) {
		bindings = g_array_new(false, false, sizeof(binding));
		g_hash_table_insert(spaces->threads, GUINT_TO_POINTER(thread->tid), bindings);
	}
	binding.thread.comm = g_string_chunk_insert_const(spaces->names, thread->comm ?: "");
	g_array_append_val(bindings, binding);
}

void space_map(struct space *space, const struct region *region, u64 time)
{
	struct change change = { time, *region, false };

	if (region->kind != REGION_BINARY)
		change.region =
			(struct region){ region->start, region->end, region->kind, NULL, 0 };
	if (region->start < region->end)
		g_array_append_val(space->changes, change);
}

void space_unmap(struct space *space, u64 start, u64 end, u64 time)
{
	struct change change = { time, { .start = start, .end = end }, true };

	if (start < end)
		g_array_append_val(space->changes, change);
}

static void collect_pieces(const struct piece *pieces, size_t len, u64 first, u64 last, GArray *out)
{
	size_t middle = len / 2;

	if (!len || pieces[middle].max_unmapped_at <= first)
		return;
	collect_pieces(pieces, middle, first, last, out);
	if (pieces[middle].mapped_at > last)
		return;
	if (pieces[middle].unmapped_at > MAX(first, pieces[middle].mapped_at))
		g_array_append_val(out, pieces[middle].region);
	collect_pieces(pieces + middle + 1, len - middle - 1, first, last, out);
}

/* Appends the regions that were mapped in @space at any time from @first to @last, inclusive. */
static void collect(const struct space *space, u64 first, u64 last, GArray *out)
{
	if (space->parent) {
		first = last = space->fork_time;
		space = space->parent;
	}
	collect_pieces((struct piece *)space->pieces->data, space->pieces->len, first, last, out);
}

/* Sets max_unmapped_at throughout a subtree, and returns the root's value. */
static u64 index_pieces(struct piece *pieces, size_t len)
{
	size_t middle = len / 2;
	u64 left, right;

	if (!len)
		return 0;
	left = index_pieces(pieces, middle);
	right = index_pieces(pieces + middle + 1, len - middle - 1);
	return pieces[middle].max_unmapped_at = MAX(pieces[middle].unmapped_at, MAX(left, right));
}

static int compare_addresses(const void *a, const void *b)
{
	return compare_u64(GPOINTER_TO_SIZE(a), GPOINTER_TO_SIZE(b));
}

/* @live maps the end address of each piece that is still mapped to the piece's index. */
static void add_piece(struct space *space, GTree *live, struct region region, u64 time)
{
	struct piece piece = { time, FOREVER, 0, region };

	G_STATIC_ASSERT(sizeof(void *) == sizeof(region.end));
	g_tree_insert(live, GSIZE_TO_POINTER(region.end), GUINT_TO_POINTER(space->pieces->len));
	g_array_append_val(space->pieces, piece);
}

static void apply_change(struct space *space, GTree *live, const struct change *change)
{
	u64 start = change->region.start, end = change->region.end;
	GTreeNode *node;

	while ((node = g_tree_upper_bound(live, GSIZE_TO_POINTER(start)))) {
		guint index = GPOINTER_TO_UINT(g_tree_node_value(node));
		struct piece *piece = &g_array_index(space->pieces, struct piece, index);
		struct region old = piece->region;

		if (old.start >= end)
			break;
		piece->unmapped_at = change->time;
		g_array_append_val(space->unmap_times, change->time);
		g_tree_remove(live, GSIZE_TO_POINTER(old.end));
		if (old.start < start)
			add_piece(space, live, region_slice(&old, old.start, start), change->time);
		if (old.end > end)
			add_piece(space, live, region_slice(&old, end, old.end), change->time);
	}
	if (!change->unmap)
		add_piece(space, live, change->region, change->time);
}

/* Compares struct change or struct binding, which start with a time. g_array_sort() is stable. */
static int compare_times(const void *a, const void *b)
{
	return compare_u64(*(const u64 *)a, *(const u64 *)b);
}

static void finish_space(struct space *space)
{
	g_autoptr(GArray) inherited = g_array_new(false, false, sizeof(struct region));
	g_autoptr(GTree) live = g_tree_new(compare_addresses);

	if (space->parent && space->parent->parent) {
		space->fork_time = space->parent->fork_time;
		space->parent = space->parent->parent;
	}
	/* Most children exec before they map anything, and need no copy of their parent. */
	if (!space->changes->len)
		return;
	if (space->parent)
		collect(space, 0, 0, inherited);
	space->parent = NULL;

	for (guint i = 0; i < inherited->len; i++)
		add_piece(space, live, g_array_index(inherited, struct region, i), 0);
	g_array_sort(space->changes, compare_times);
	for (guint i = 0; i < space->changes->len; i++)
		apply_change(space, live, &g_array_index(space->changes, struct change, i));
	g_free(g_array_steal(space->changes, NULL));
	index_pieces((struct piece *)space->pieces->data, space->pieces->len);
}

int spaces_finish(struct spaces *spaces, const char *path)
{
	GHashTableIter iter;
	size_t pieces = 0;
	void *bindings;

	for (guint i = 0; i < spaces->spaces->len; i++) {
		struct space *space = spaces->spaces->pdata[i];

		finish_space(space);
		pieces += space->pieces->len;
		if (pieces > PIECES_MAX)
			return fail(E2BIG, "%s: more than %d mappings", path, PIECES_MAX);
	}
	g_hash_table_iter_init(&iter, spaces->threads);
	while (g_hash_table_iter_next(&iter, NULL, &bindings))
		g_array_sort(bindings, compare_times);
	return 0;
}

/* Moves the times back to the last changes that matter, so that equal layouts get equal sources. */
static void add_source(GArray *sources, const struct space *space, u64 first, u64 last)
{
	struct source source = { space, 0, 0 };
	guint nr_unmapped, nr_mapped;

	if (space && space->parent) {
		add_source(sources, space->parent, space->fork_time, space->fork_time);
		return;
	}
	nr_unmapped = space ? count_up_to(space->unmap_times, first) : 0;
	nr_mapped = space ? count_up_to(space->pieces, last) : 0;
	if (nr_unmapped)
		source.first = g_array_index(space->unmap_times, u64, nr_unmapped - 1);
	if (nr_mapped)
		source.last = g_array_index(space->pieces, struct piece, nr_mapped - 1).mapped_at;
	g_array_append_val(sources, source);
}

/* A layout_collect_fn. */
static void collect_sources(GBytes *key, GArray *regions)
{
	/* Mappings that are not known could have been anywhere in user space. */
	static const struct region anywhere = { 0, BIT(63), REGION_NAMELESS, NULL, 0 };
	const struct source *sources = g_bytes_get_data(key, NULL);

	for (size_t i = 0; i < g_bytes_get_size(key) / sizeof(*sources); i++) {
		if (sources[i].space)
			collect(sources[i].space, sources[i].first, sources[i].last, regions);
		else
			g_array_append_val(regions, anywhere);
	}
}

/*
 * Appends a source for each space in which the thread ran from @first to @last.
 * Returns the last binding in that interval, or NULL if no binding in it has a
 * known space.
 */
static const struct binding *collect_thread(const GArray *bindings, u64 first, u64 last,
					    GArray *out)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	const struct binding *all = (struct binding *)bindings->data;
	guint begin = MAX(count_up_to(bindings, first), 1) - 1;
	guint end = count_up_to(bindings, last);
	bool known = false;

	for (guint i = begin; i < end; i++) {
		/*
		 * Skip a binding that was replaced at once. Collect each space only once, up to
		 * @last: after an exec, the old space seldom changes.
		 */
		if ((i + 1 < end && all[i + 1].time == all[i].time) ||
		    !g_hash_table_add(seen, all[i].space))
			continue;
		add_source(out, all[i].space, MAX(first, all[i].time), last);
		known |= all[i].space != NULL;
	}
	return known ? &all[end - 1] : NULL;
}

static const GArray *bindings_of(const struct spaces *spaces, u32 tid)
{
	return g_hash_table_lookup(spaces->threads, GUINT_TO_POINTER(tid)) ?:
		       g_hash_table_lookup(spaces->threads, GUINT_TO_POINTER(TID_UNKNOWN));
}

bool spaces_thread(const struct spaces *spaces, u32 tid, u64 time, struct thread *thread)
{
	const GArray *bindings = bindings_of(spaces, tid);

	/* Skip a later binding with no mappings, such as that of an unrelated task with this ID. */
	for (guint i = bindings ? count_up_to(bindings, time) : 0; i--;) {
		const struct binding *binding = &g_array_index(bindings, struct binding, i);

		if (!binding->space)
			continue;
		*thread = binding->thread;
		thread->tid = tid;
		return true;
	}
	return false;
}

/* @bindings are those of a thread, or NULL for a view of the kernel alone. */
static struct view *make_view(const struct spaces *spaces, const GArray *bindings, u64 from,
			      u64 until)
{
	g_autoptr(GArray) sources = g_array_new(false, false, sizeof(struct source));
	g_autoptr(GBytes) key = NULL;
	u64 first = MIN(from, FOREVER - 1), last = until > first ? until - 1 : first;
	const struct binding *binding;
	struct view *view;

	binding = bindings ? collect_thread(bindings, first, last, sources) : NULL;
	if (bindings && !binding)
		return NULL;
	add_source(sources, spaces->spaces->pdata[0], first, last);
	key = g_bytes_new(sources->data, sources->len * sizeof(struct source));

	view = g_new(struct view, 1);
	view->thread = binding ? binding->thread : (struct thread){ TID_UNKNOWN, .comm = "" };
	view->layout = layouts_get(spaces->layouts, key, collect_sources);
	view->regions = g_bytes_get_data(view->layout, NULL);
	view->nr_regions = g_bytes_get_size(view->layout) / sizeof(struct region);
	return view;
}

struct view *spaces_view(const struct spaces *spaces, u32 tid, u64 from, u64 until)
{
	const GArray *bindings = bindings_of(spaces, tid);
	struct view *view = bindings ? make_view(spaces, bindings, from, until) : NULL;

	if (view)
		view->thread.tid = tid;
	return view;
}

struct view *spaces_kernel_view(const struct spaces *spaces, u64 from, u64 until)
{
	return make_view(spaces, NULL, from, until);
}

static const struct region *region_in(struct space *space, u64 address, u64 time)
{
	if (space->parent)
		return region_in(space->parent, address, space->fork_time);
	if (g_once_init_enter(&space->index))
		g_once_init_leave(&space->index, piece_index_new(space->pieces));
	return piece_index_find(space->index, address, MIN(time, FOREVER - 1));
}

const struct region *spaces_region_at(const struct spaces *spaces, u32 tid, u64 address, u64 time)
{
	const GArray *bindings = bindings_of(spaces, tid);
	guint count = bindings ? count_up_to(bindings, time) : 0;
	struct space *space = count ? g_array_index(bindings, struct binding, count - 1).space :
				      NULL;

	if (!space)
		return NULL;
	return region_in(space, address, time) ?:
						 region_in(spaces->spaces->pdata[0], address, time);
}

void view_free(struct view *view)
{
	if (view)
		g_bytes_unref(view->layout);
	g_free(view);
}

static int compare_address_to_region(const void *key, const void *element)
{
	const struct region *region = element;
	u64 address = *(const u64 *)key;

	return address < region->start ? -1 : address >= region->end;
}

const struct region *view_find(const struct view *view, u64 address)
{
	if (!view->nr_regions)
		return NULL;
	return bsearch(&address, view->regions, view->nr_regions, sizeof(*view->regions),
		       compare_address_to_region);
}
