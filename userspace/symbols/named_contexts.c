// SPDX-License-Identifier: GPL-2.0
#include "symbols/named_contexts.h"

#include "profile/a64.h"

/* The instructions of a range that have the same frames. A call or a label is one piece. */
struct piece {
	u32 site; /* in the named stacks */
	u32 instructions;
};

struct naming {
	const struct stacks *contexts;
	struct named_stacks *named;
	GArray *sites; /* struct named_site */
	GArray *pieces;
	u32 (*pieces_of)
		[2]; /* for each site of @contexts, the index of its first piece and the end */

	/* For the current binary. */
	const struct image *image;
	struct symbolizer *symbolizer;
	GHashTable *by_frames; /* the bytes of the frames -> the index of their site */
};

static GArray *frames_new(void)
{
	return g_array_new(false, false, sizeof(struct frame));
}

/* Returns the index of @site in the named stacks. Takes ownership of the frames of @names. */
static u32 add_site(struct naming *naming, const struct site *site, struct named_site names)
{
	u32 index = stacks_add_site(naming->named->stacks, site);

	if (index == naming->sites->len)
		g_array_append_val(naming->sites, names);
	else
		g_array_unref(names.frames);
	return index;
}

/* Returns the site for the code at @address. Sets @end to where its frames may change. */
static u32 name_address(struct naming *naming, const struct binary *binary, u64 address, u64 *end)
{
	struct named_site names = { naming->image, address, .frames = frames_new() };
	g_autoptr(GBytes) key = NULL;
	void *index;

	*end = symbolize(naming->symbolizer, address, names.frames);
	named_site_finish(naming->named, &names, binary);
	key = g_bytes_new(names.frames->data, names.frames->len * sizeof(struct frame));
	/* Without the binary, the addresses let another tool find the names later. */
	if (naming->image && g_hash_table_lookup_extended(naming->by_frames, key, NULL, &index)) {
		g_array_unref(names.frames);
		return GPOINTER_TO_UINT(index);
	}
	index = GUINT_TO_POINTER(
		add_site(naming, &(struct site){ SITE_CALL, binary, .number = address }, names));
	g_hash_table_insert(naming->by_frames, g_steal_pointer(&key), index);
	return GPOINTER_TO_UINT(index);
}

static void name_code(struct naming *naming, const struct site *site)
{
	u32 left = site->kind == SITE_CALL ? 1 : site->instructions;
	/* A range of Thumb code cannot be divided without disassembling it. */
	bool is_divisible = site->to - site->number == (left - 1ULL) * A64_SIZE;

	for (u64 address = site->number, end; left;) {
		struct piece piece = { name_address(naming, site->binary, address, &end), left };

		if (is_divisible && end > address && end <= site->to)
			piece.instructions = (end - address + A64_SIZE - 1) / A64_SIZE;
		g_array_append_val(naming->pieces, piece);
		address += (u64)piece.instructions * A64_SIZE;
		left -= piece.instructions;
	}
}

static void name_other(struct naming *naming, const struct site *site)
{
	struct named_site names = { .frames = frames_new() };
	struct piece piece = {};

	if (site->kind > SITE_THREAD) {
		g_array_append_vals(names.frames, &(struct frame){ .function = site->name }, 1);
		named_site_finish(naming->named, &names, NULL);
	}
	piece.site = add_site(naming, site, names);
	g_array_append_val(naming->pieces, piece);
}

/* Names the sites of @binary, which may be NULL, and frees their list of @indexes. */
static void name_sites(struct naming *naming, const struct binary *binary, GSList *indexes,
		       struct images *images)
{
	if (binary) {
		naming->symbolizer = symbolizer_new(images, binary);
		images_find(images, binary, &naming->image);
	}
	for (GSList *each = indexes; each; each = each->next) {
		guint index = GPOINTER_TO_UINT(each->data);

		naming->pieces_of[index][0] = naming->pieces->len;
		(binary ? name_code : name_other)(naming, naming->contexts->sites->pdata[index]);
		naming->pieces_of[index][1] = naming->pieces->len;
	}
	g_slist_free(indexes);
	g_hash_table_remove_all(naming->by_frames);
	g_clear_pointer(&naming->symbolizer, symbolizer_free);
}

/* Binaries are handled one at a time, because each needs open files. */
static void name_all_sites(struct naming *naming, struct images *images)
{
	g_autoptr(GHashTable) by_binary = g_hash_table_new(NULL, NULL);
	const GPtrArray *sites = naming->contexts->sites;

	for (guint i = sites->len; i--;) {
		void *binary = (void *)((const struct site *)sites->pdata[i])->binary;

		g_hash_table_insert(by_binary, binary,
				    g_slist_prepend(g_hash_table_lookup(by_binary, binary),
						    GUINT_TO_POINTER(i)));
	}
	/* The order of the sites, unlike that of the table, is the same in every run. */
	for (guint i = 0; i < sites->len; i++) {
		const struct binary *binary = ((const struct site *)sites->pdata[i])->binary;
		void *indexes;

		if (g_hash_table_steal_extended(by_binary, binary, NULL, &indexes))
			name_sites(naming, binary, indexes, images);
	}
}

static const struct piece *piece_at(const struct naming *naming, u32 index)
{
	return &g_array_index(naming->pieces, struct piece, index);
}

static void add_stacks(const struct naming *naming)
{
	const struct stacks *contexts = naming->contexts;
	g_autofree u32 *new_nodes = g_new0(u32, contexts->nodes->len);
	struct stacks *stacks = naming->named->stacks;

	for (u32 i = STACKS_ROOT + 1; i < contexts->nodes->len; i++) {
		const struct node *node = stacks_node(contexts, i);

		new_nodes[i] =
			stacks_add_node(stacks, new_nodes[node->parent],
					piece_at(naming, naming->pieces_of[node->site][0])->site);
	}
	counts_for_each(count, &contexts->counts) {
		for (u32 i = naming->pieces_of[count->to][0]; i < naming->pieces_of[count->to][1];
		     i++) {
			const struct piece *piece = piece_at(naming, i);
			const u64 weights[NR_WEIGHTS] = { [WEIGHT_SAMPLES] = piece->instructions };

			stacks_add_weights(stacks,
					   stacks_add_node(stacks, new_nodes[count->from],
							   piece->site),
					   weights, count->count);
		}
	}
}

struct named_stacks *named_contexts_new(const struct stacks *contexts, struct images *images)
{
	g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(struct piece));
	g_autoptr(GHashTable) by_frames = g_hash_table_new_full(
		g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
	g_autofree u32(*pieces_of)[2] = g_malloc0_n(contexts->sites->len, sizeof(*pieces_of));
	struct named_stacks *named = g_new0(struct named_stacks, 1);
	struct naming naming = {
		.contexts = contexts,
		.named = named,
		.sites = g_array_new(false, false, sizeof(struct named_site)),
		.pieces = pieces,
		.pieces_of = pieces_of,
		.by_frames = by_frames,
	};

	named->stacks = stacks_new();
	named->strings = g_string_chunk_new(4096);
	named->counts_instructions = true;
	name_all_sites(&naming, images);
	add_stacks(&naming);
	named->sites = (struct named_site *)g_array_free(naming.sites, false);
	return named;
}
