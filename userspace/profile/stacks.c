// SPDX-License-Identifier: GPL-2.0
#include "profile/stacks.h"
#include "util/hash.h"

/* The tree interns binaries and names, so sites can be hashed and compared by pointer. */
static guint site_hash(const void *key)
{
	const struct site *site = key;
	u64 hash = ((uintptr_t)site->binary ^ (uintptr_t)site->name) * 31 + site->number;

	return hash_64(hash * 31 + site->to + site->kind, 32);
}

static gboolean site_equal(const void *key_a, const void *key_b)
{
	const struct site *a = key_a, *b = key_b;

	return a->kind == b->kind && a->binary == b->binary && a->name == b->name &&
	       a->number == b->number && a->to == b->to && a->instructions == b->instructions &&
	       a->counts_as == b->counts_as;
}

struct stacks *stacks_new(void)
{
	struct stacks *stacks = g_new0(struct stacks, 1);

	stacks->nodes = g_array_new(false, true, sizeof(struct node));
	g_array_set_size(stacks->nodes, 1);
	stacks->weights = g_array_new(false, true, NR_WEIGHTS * sizeof(u64));
	g_array_set_size(stacks->weights, 1);
	stacks->sites = g_ptr_array_new_with_free_func(g_free);
	timeline_init(&stacks->timeline);
	stacks->site_indexes = g_hash_table_new(site_hash, site_equal);
	stacks->binaries = g_hash_table_new_full(binary_hash, binary_equal_in_layout,
						 (GDestroyNotify)binary_free, NULL);
	stacks->names = g_string_chunk_new(1024);
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	g_string_chunk_free(stacks->names);
	g_hash_table_unref(stacks->binaries);
	g_hash_table_unref(stacks->site_indexes);
	g_free(stacks->children);
	g_array_unref(stacks->weights);
	counts_clear(&stacks->counts);
	timeline_uninit(&stacks->timeline);
	g_ptr_array_unref(stacks->sites);
	g_array_unref(stacks->nodes);
	g_free(stacks);
}

static const struct binary *intern_binary(struct stacks *stacks, const struct binary *binary)
{
	struct binary *interned = g_hash_table_lookup(stacks->binaries, binary);

	if (!interned) {
		interned = binary_copy(binary);
		g_hash_table_add(stacks->binaries, interned);
	} else if (strcmp(binary->path, interned->path) < 0) {
		/*
		 * One build has two paths. Keep the path that sorts first, as profile_get_binary()
		 * does.
		 */
		g_free(interned->path);
		interned->path = g_strdup(binary->path);
	}
	return interned;
}

u32 stacks_add_site(struct stacks *stacks, const struct site *site)
{
	struct site interned = *site, *copy;
	void *index;

	if (site->binary)
		interned.binary = intern_binary(stacks, site->binary);
	if (site->name)
		interned.name = g_string_chunk_insert_const(stacks->names, site->name);
	if (g_hash_table_lookup_extended(stacks->site_indexes, &interned, NULL, &index))
		return GPOINTER_TO_UINT(index);
	copy = g_memdup2(&interned, sizeof(interned));
	g_hash_table_insert(stacks->site_indexes, copy, GUINT_TO_POINTER(stacks->sites->len));
	g_ptr_array_add(stacks->sites, copy);
	return stacks->sites->len - 1;
}

/*
 * Returns the node with the parent and site of @key, or else enters @fallback as that node. As in
 * struct counts, the high bits of a slot are a tag, which rejects most collisions.
 */
static u32 find_child(struct stacks *stacks, const struct node *key, u32 fallback)
{
	u64 hash = hash_pair((u64)key->parent << 32 | key->site, 0);
	size_t mask = BIT(stacks->children_bits) - 1;
	u32 tag;

	tag = hash >> 16 << stacks->children_bits;
	for (size_t i = hash >> (64 - stacks->children_bits);; i = (i + 1) & mask) {
		u32 node = stacks->children[i] ^ tag;

		if (!stacks->children[i]) {
			stacks->children[i] = tag | fallback;
			return fallback;
		}
		if (node <= mask && stacks_node(stacks, node)->parent == key->parent &&
		    stacks_node(stacks, node)->site == key->site)
			return node;
	}
}

void stacks_shrink(struct stacks *stacks)
{
	g_clear_pointer(&stacks->children, g_free);
	stacks->children_bits = 0;
}

u32 stacks_add_node(struct stacks *stacks, u32 parent, u32 site)
{
	struct node node = { .parent = parent, .site = site };
	u32 index;

	if (stacks->nodes->len >= BIT(stacks->children_bits) / 4 * 3) {
		stacks_shrink(stacks);
		stacks->children_bits = g_bit_storage((stacks->nodes->len + 8UL) * 4 / 3);
		stacks->children = g_new0(u32, BIT(stacks->children_bits));
		for (u32 i = STACKS_ROOT + 1; i < stacks->nodes->len; i++)
			find_child(stacks, stacks_node(stacks, i), i);
	}
	index = find_child(stacks, &node, stacks->nodes->len);
	if (index == stacks->nodes->len)
		g_array_append_val(stacks->nodes, node);
	return index;
}

u32 stacks_add_child(struct stacks *stacks, u32 parent, const struct site *site)
{
	return stacks_add_node(stacks, parent, stacks_add_site(stacks, site));
}

void stacks_add_weights(struct stacks *stacks, u32 node, const u64 *weights, u64 factor)
{
	u32 *row = &g_array_index(stacks->nodes, struct node, node).row;

	for (int i = 0; i < NR_WEIGHTS; i++) {
		u64 *sum;

		if (!weights[i])
			continue;
		if (!*row) {
			*row = stacks->weights->len;
			g_array_set_size(stacks->weights, *row + 1);
		}
		sum = (u64 *)stacks_weights(stacks, node) + i;
		*sum = add_saturating(*sum, mul_saturating(weights[i], factor));
	}
}

u64 stacks_total(const struct stacks *stacks, enum weight weight)
{
	u64 sum = 0;

	for (u32 i = 0; stacks && i < stacks->nodes->len; i++)
		sum = add_saturating(sum, stacks_weights(stacks, i)[weight]);
	return sum;
}

enum weight stacks_best_weight(const struct stacks *stacks)
{
	enum weight best = WEIGHT_SAMPLES;

	for (enum weight weight = WEIGHT_SAMPLES + 1; weight < NR_WEIGHTS; weight++) {
		if (!stacks_total(stacks, weight))
			continue;
		if (best != WEIGHT_SAMPLES)
			return WEIGHT_SAMPLES;
		best = weight;
	}
	return best;
}

static u64 instructions_of(const struct stacks *stacks, const struct count *count)
{
	const struct site *site = stacks->sites->pdata[count->to];

	return mul_saturating(count->count, site->instructions);
}

u64 stacks_instructions(const struct stacks *stacks)
{
	u64 sum = 0;

	if (stacks)
		counts_for_each(count, &stacks->counts)
			sum = add_saturating(sum, instructions_of(stacks, count));
	return sum;
}

u64 *stacks_inclusive(const struct stacks *stacks)
{
	u64 *sums = g_new0(u64, stacks->nodes->len);

	counts_for_each(count, &stacks->counts)
		sums[count->from] =
			add_saturating(sums[count->from], instructions_of(stacks, count));
	for (u32 i = stacks->nodes->len - 1; i != STACKS_ROOT; i--) {
		const struct node *node = stacks_node(stacks, i);

		sums[i] = add_saturating(sums[i], stacks_weights(stacks, i)[WEIGHT_SAMPLES]);
		sums[node->parent] = add_saturating(sums[node->parent], sums[i]);
	}
	return sums;
}

/* Returns the index in @to of a site of @from. @known caches each index plus 1. */
static u32 copy_site(struct stacks *to, const struct stacks *from, u32 site, u32 *known)
{
	known[site] = known[site] ?: stacks_add_site(to, from->sites->pdata[site]) + 1;
	return known[site] - 1;
}

void stacks_copy_counts(struct stacks *to, const struct stacks *from, u64 factor,
			const u32 *new_nodes)
{
	g_autofree u32 *sites = g_new0(u32, from->sites->len);

	if (!to->counts.len && from->counts.len)
		counts_reserve(&to->counts, from->counts.len);
	counts_for_each(count, &from->counts)
		if (new_nodes[count->from] != STACKS_DROPPED)
			counts_add(&to->counts, new_nodes[count->from],
				   copy_site(to, from, count->to, sites),
				   mul_saturating(count->count, factor));
}

void stacks_copy(struct stacks *to, const struct stacks *from, u64 factor, stacks_map_fn map,
		 void *context)
{
	g_autofree u32 *sites = g_new0(u32, from->sites->len);
	g_autofree u32 *new_nodes = g_new0(u32, from->nodes->len);
	const GArray *samples = from->timeline.samples;

	for (u32 i = STACKS_ROOT + 1; i < from->nodes->len; i++) {
		const struct node *node = stacks_node(from, i);
		u32 parent = new_nodes[node->parent];

		if (parent == STACKS_DROPPED)
			new_nodes[i] = STACKS_DROPPED;
		else if (map)
			new_nodes[i] = map(context, to, parent, from, i);
		else
			new_nodes[i] =
				stacks_add_node(to, parent, copy_site(to, from, node->site, sites));
		if (new_nodes[i] != STACKS_DROPPED)
			stacks_add_weights(to, new_nodes[i], stacks_weights(from, i), factor);
	}
	for (guint i = 0; i < samples->len; i++) {
		struct timeline_sample sample = g_array_index(samples, struct timeline_sample, i);

		sample.node = new_nodes[sample.node];
		if (sample.node != STACKS_DROPPED)
			g_array_append_val(to->timeline.samples, sample);
	}
	stacks_copy_counts(to, from, factor, new_nodes);
	timeline_merge_events(&to->timeline, &from->timeline);
}

void stacks_scale(struct stacks *stacks, double factor)
{
	if (!stacks)
		return;
	for (size_t i = 0; i < (size_t)stacks->weights->len * NR_WEIGHTS; i++) {
		u64 *weight = (u64 *)stacks->weights->data + i;

		*weight = scale_saturating(*weight, factor);
	}
	counts_scale(&stacks->counts, factor);
}

void stacks_merge(struct stacks **stacks, const struct stacks *other, u64 factor)
{
	if (!other)
		return;
	*stacks = *stacks ?: stacks_new();
	stacks_copy(*stacks, other, factor, NULL, NULL);
}
