// SPDX-License-Identifier: GPL-2.0
#include "symbols/named_stacks.h"

#include <elf.h>

static const struct site *site_at(const struct named_stacks *named, guint index)
{
	return named->stacks->sites->pdata[index];
}

static const char *intern_string(struct named_stacks *named, const char *text)
{
	return text ? g_string_chunk_insert_const(named->strings, text) : NULL;
}

static void add_plain_frame(struct named_stacks *named, struct named_site *site, const char *name)
{
	struct frame frame = { .function = intern_string(named, name) };

	g_array_append_val(site->frames, frame);
}

void named_site_finish(struct named_stacks *named, struct named_site *site,
		       const struct binary *binary)
{
	for (guint i = 0; i < site->frames->len; i++) {
		struct frame *frame = &g_array_index(site->frames, struct frame, i);

		frame->function = intern_string(named, frame->function);
		frame->file = intern_string(named, frame->file);
	}
	if (!site->frames->len) {
		g_autofree char *base = g_path_get_basename(binary->path);
		g_autofree char *name = g_strdup_printf("[%s]", base);

		add_plain_frame(named, site, name);
	}
}

static void symbolize_site(struct named_stacks *named, guint index, struct symbolizer *symbolizer,
			   struct unwind *unwind)
{
	const struct binary *binary = site_at(named, index)->binary;
	struct named_site *site = &named->sites[index];
	const struct segment *segment = NULL;
	u64 segment_offset;

	site->address = site_at(named, index)->number;
	if (site->image)
		segment = image_locate(site->image, binary, site->address, &segment_offset);
	if (segment) {
		site->address = segment->address + segment_offset;
		/* The address of a caller is one byte before the end of its call. */
		site->leaf_frame = leaf_frame_at(
			site->image, unwind,
			site->image->machine == EM_AARCH64 ? site->address & ~3ULL : site->address);
		site->follows_call = follows_call(site->image, site->address + 1);
		symbolize(symbolizer, site->address, site->frames);
	}
	named_site_finish(named, site, binary);
}

/*
 * Symbolizes the sites of one binary, and frees their list of @indexes. Binaries are handled
 * one at a time, because each needs open files.
 */
static void symbolize_binary(struct named_stacks *named, const struct binary *binary,
			     GSList *indexes, struct images *images)
{
	struct symbolizer *symbolizer = symbolizer_new(images, binary);
	struct unwind *unwind = unwind_open(images, binary);
	const struct image *image;

	images_find(images, binary, &image);
	for (GSList *each = indexes; each; each = each->next) {
		named->sites[GPOINTER_TO_UINT(each->data)].image = image;
		symbolize_site(named, GPOINTER_TO_UINT(each->data), symbolizer, unwind);
	}
	g_slist_free(indexes);
	unwind_close(unwind);
	symbolizer_free(symbolizer);
}

static void symbolize_sites(struct named_stacks *named, struct images *images)
{
	g_autoptr(GHashTable) by_binary = g_hash_table_new(NULL, NULL);
	void *binary, *indexes;
	GHashTableIter iter;

	for (guint i = 0; i < named->stacks->sites->len; i++) {
		const struct site *site = site_at(named, i);

		named->sites[i].frames = g_array_new(false, false, sizeof(struct frame));
		binary = (void *)site->binary;
		if (binary)
			g_hash_table_insert(by_binary, binary,
					    g_slist_prepend(g_hash_table_lookup(by_binary, binary),
							    GUINT_TO_POINTER(i)));
		else if (site->kind > SITE_THREAD)
			add_plain_frame(named, &named->sites[i], site->name);
	}
	g_hash_table_iter_init(&iter, by_binary);
	while (g_hash_table_iter_next(&iter, &binary, &indexes))
		symbolize_binary(named, binary, indexes, images);
}

static const char *outermost_function(const struct named_site *site)
{
	return g_array_index(site->frames, struct frame, site->frames->len - 1).function;
}

/* Returns whether the parent of @leaf, a SITE_LINK node, is the caller of @leaf. */
static bool link_is_caller(const struct named_stacks *named, const struct stacks *stacks, u32 leaf)
{
	const u32 link = stacks_node(stacks, leaf)->parent;
	const struct site *link_site = stacks_site(stacks, link);
	const struct site *saved = stacks_site(stacks, stacks_node(stacks, link)->parent);
	const struct named_site *callee = &named->sites[stacks_node(stacks, leaf)->site];
	const struct named_site *caller = &named->sites[stacks_node(stacks, link)->site];

	if (callee->leaf_frame != LEAF_UNKNOWN)
		return callee->leaf_frame == LEAF_FRAMELESS;
	/* A link may repeat the frame record, or be left over from a call that the leaf has made. */
	return caller->follows_call &&
	       (saved->binary != link_site->binary || saved->number != link_site->number) &&
	       (link_site->binary != stacks_site(stacks, leaf)->binary ||
		outermost_function(caller) != outermost_function(callee));
}

/* Frame pointers lead past the caller of a function that keeps none. */
static u32 add_frame(const struct named_stacks *named, struct stacks *to, u32 parent, u32 site)
{
	if (named->sites[site].leaf_frame == LEAF_OMITS_RECORD &&
	    site_at(named, site)->kind != SITE_UNWOUND && stacks_site(to, parent)->binary)
		parent = stacks_add_node(to, parent, named->missing_frames);
	return stacks_add_node(to, parent, site);
}

/*
 * A stacks_map_fn. The link register holds the missing caller only if the sampled function has
 * no frame. So a SITE_LINK node is skipped, and its child adds it back if it is a real caller.
 */
static u32 resolve_link(void *context, struct stacks *to, u32 parent, const struct stacks *from,
			u32 node)
{
	const struct named_stacks *named = context;
	const struct node *original = stacks_node(from, node);

	if (stacks_site(from, node)->kind == SITE_LINK)
		return parent;
	if (original->parent == STACKS_ROOT)
		return stacks_add_node(to, parent, original->site);
	if (stacks_site(from, original->parent)->kind == SITE_LINK &&
	    link_is_caller(named, from, node))
		parent = add_frame(named, to, parent, stacks_node(from, original->parent)->site);
	return add_frame(named, to, parent, original->site);
}

struct named_stacks *named_stacks_new(const struct stacks *stacks, struct images *images)
{
	struct named_stacks *named = g_new0(struct named_stacks, 1);

	named->stacks = stacks_new();
	named->strings = g_string_chunk_new(4096);
	/* Add the sites in the same order, so that they have the same indexes in both trees. */
	for (guint i = 0; i < stacks->sites->len; i++)
		stacks_add_site(named->stacks, stacks->sites->pdata[i]);
	named->missing_frames = stacks_add_site(
		named->stacks, &(struct site){ .kind = SITE_LABEL, .name = STACKS_MISSING_FRAMES });
	named->sites = g_new0(struct named_site, named->stacks->sites->len);
	symbolize_sites(named, images);
	stacks_copy(named->stacks, stacks, 1, resolve_link, named);
	stacks_shrink(named->stacks);
	return named;
}

struct named_stacks *named_stacks_take(struct stacks *stacks, struct images *images)
{
	struct named_stacks *named;

	stacks_shrink(stacks);
	named = named_stacks_new(stacks, images);
	stacks_free(stacks);
	return named;
}

void named_stacks_free(struct named_stacks *named)
{
	for (guint i = 0; i < named->stacks->sites->len; i++)
		g_array_unref(named->sites[i].frames);
	g_string_chunk_free(named->strings);
	stacks_free(named->stacks);
	g_free(named->sites);
	g_free(named);
}

u64 named_stacks_count_broken(const struct named_stacks *named)
{
	/* Many C libraries lack frame pointers, so even a good stack may be cut short below main(). */
	enum { FEW_FRAMES = 2, HAS_GAP, WHOLE };
	const struct stacks *stacks = named->stacks;
	/* For each node: the frames since its stack was cut short, if few, or else one of the above. */
	g_autofree u8 *states = g_new(u8, stacks->nodes->len);
	u64 count = 0;

	states[STACKS_ROOT] = WHOLE;
	for (u32 i = STACKS_ROOT + 1; i < stacks->nodes->len; i++) {
		const struct node *node = stacks_node(stacks, i);
		const struct site *site = stacks_site(stacks, i);
		u8 state = states[node->parent];

		if (node->site == named->missing_frames)
			state = HAS_GAP;
		else if (site->kind == SITE_LABEL && g_str_equal(site->name, STACKS_TRUNCATED))
			state = 0;
		else if (state <= FEW_FRAMES && site->kind != SITE_KERNEL)
			state = state < FEW_FRAMES ? state + 1 : WHOLE;
		states[i] = state;
		count = add_saturating(
			count, state == WHOLE ? 0 : stacks_weights(stacks, i)[WEIGHT_SAMPLES]);
	}
	return count;
}
