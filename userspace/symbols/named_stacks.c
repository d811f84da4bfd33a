// SPDX-License-Identifier: GPL-2.0
#include "symbols/named_stacks.h"

#include "symbols/unwind.h"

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
		site->frameless = unwind_is_frameless(unwind, site->address);
		symbolize(symbolizer, site->address, site->frames);
	}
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
		else if (site->kind == SITE_KERNEL || site->kind == SITE_LABEL)
			add_plain_frame(named, &named->sites[i], site->name);
	}
	g_hash_table_iter_init(&iter, by_binary);
	while (g_hash_table_iter_next(&iter, &binary, &indexes))
		symbolize_binary(named, binary, indexes, images);
}

/*
 * A stacks_map_fn. The link register holds the missing caller only if the sampled function has
 * no frame. So a SITE_LINK node is skipped, and is added back when its child is found to be
 * frameless.
 */
static u32 resolve_link(void *context, struct stacks *to, u32 parent, const struct stacks *from,
			u32 node)
{
	const struct named_stacks *named = context;
	const struct node *original = stacks_node(from, node);

	if (stacks_site(from, node)->kind == SITE_LINK)
		return parent;
	if (original->parent != STACKS_ROOT &&
	    stacks_site(from, original->parent)->kind == SITE_LINK &&
	    named->sites[original->site].frameless)
		parent = stacks_add_node(to, parent, stacks_node(from, original->parent)->site);
	return stacks_add_node(to, parent, original->site);
}

struct named_stacks *named_stacks_new(const struct stacks *stacks, struct images *images)
{
	struct named_stacks *named = g_new(struct named_stacks, 1);

	named->stacks = stacks_new();
	named->sites = g_new0(struct named_site, stacks->sites->len);
	named->strings = g_string_chunk_new(4096);
	/* Add the sites in the same order, so that they have the same indexes in both trees. */
	for (guint i = 0; i < stacks->sites->len; i++)
		stacks_add_site(named->stacks, stacks->sites->pdata[i]);
	symbolize_sites(named, images);
	stacks_copy(named->stacks, stacks, 1, resolve_link, named);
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
