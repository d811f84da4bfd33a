// SPDX-License-Identifier: GPL-2.0
#include "profile/stored_stacks.h"

#include "profile/a64.h"
#include "profile/prune.h"
#include "profile/stacks.pb-c.h"

/* A full user stack and a full kernel stack, with room for the process and for labels. */
#define DEPTH_MAX (2 * PROFCOLLECT_STACK_MAX + 8)
#define PLACEMENT_FIELDS (sizeof(struct placement) / sizeof(u64))

/* A stacks_map_fn that removes threads and PIDs. */
static u32 copy_without_ids(void *context, struct stacks *to, u32 parent, const struct stacks *from,
			    u32 node)
{
	struct site site = *stacks_site(from, node);

	if (site.kind == SITE_THREAD)
		return parent;
	if (site.kind == SITE_PROCESS)
		site.number = 0;
	return stacks_add_child(to, parent, &site);
}

static int compare_binaries(const struct binary *a, const struct binary *b)
{
	int order = strcmp(a->path, b->path) ?:
			    memcmp(a->build_id.bytes, b->build_id.bytes, BUILD_ID_SIZE);

	order = order ?: compare_u64(a->mtime, b->mtime) ?: compare_u64(a->size, b->size);
	return order ?: binary_compare_layouts(a, b);
}

static int compare_sites(const struct site *a, const struct site *b)
{
	if (a->kind != b->kind)
		return compare_u64(a->kind, b->kind);
	if (!a->binary)
		return strcmp(a->name, b->name);
	if (a->binary != b->binary)
		return compare_binaries(a->binary, b->binary);
	return compare_u64(a->number, b->number)	       ?:
		       compare_u64(a->to, b->to)	       ?:
		       compare_u64(a->counts_as, b->counts_as) ?:
		       compare_u64(a->instructions, b->instructions);
}

static int compare_site_pointers(const void *a, const void *b)
{
	return compare_sites(*(const struct site *const *)a, *(const struct site *const *)b);
}

static void add_count_sites(struct stacks *to, const struct stacks *from)
{
	g_autoptr(GPtrArray) sites = g_ptr_array_new();

	for (guint i = 0; i < from->sites->len; i++)
		if (((const struct site *)from->sites->pdata[i])->kind == SITE_COUNT)
			g_ptr_array_add(sites, from->sites->pdata[i]);
	g_ptr_array_sort(sites, compare_site_pointers);
	for (guint i = 0; i < sites->len; i++)
		stacks_add_site(to, sites->pdata[i]);
}

static int compare_nodes(const void *a, const void *b, void *stacks)
{
	return compare_sites(stacks_site(stacks, *(const u32 *)b),
			     stacks_site(stacks, *(const u32 *)a));
}

/*
 * Returns the same tree in a canonical order: depth first, with each node's children sorted by
 * site. Frees @stacks.
 */
static struct stacks *sort_tree(struct stacks *stacks)
{
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(u32));
	g_autofree u32 *first_child = g_new0(u32, stacks->nodes->len);
	g_autofree u32 *next_sibling = g_new0(u32, stacks->nodes->len);
	g_autofree u32 *new_nodes = g_new0(u32, stacks->nodes->len);
	struct stacks *ordered = stacks_new();

	for (u32 node = STACKS_ROOT + 1; node < stacks->nodes->len; node++) {
		next_sibling[node] = first_child[stacks_node(stacks, node)->parent];
		first_child[stacks_node(stacks, node)->parent] = node;
	}
	for (u32 node = STACKS_ROOT;;) {
		guint before = pending->len;

		for (u32 child = first_child[node]; child; child = next_sibling[child])
			g_array_append_val(pending, child);
		if (!pending->len)
			break;
		g_qsort_with_data(&g_array_index(pending, u32, before), pending->len - before,
				  sizeof(u32), compare_nodes, stacks);
		node = g_array_index(pending, u32, pending->len - 1);
		g_array_set_size(pending, pending->len - 1);
		new_nodes[node] = stacks_add_child(ordered,
						   new_nodes[stacks_node(stacks, node)->parent],
						   stacks_site(stacks, node));
		stacks_add_weights(ordered, new_nodes[node], stacks_weights(stacks, node), 1);
	}
	add_count_sites(ordered, stacks);
	stacks_copy_counts(ordered, stacks, 1, new_nodes);
	stacks_free(stacks);
	return ordered;
}

/* Concatenated protobuf messages parse as one message, so each entry is packed separately. */
static void append(GByteArray *bytes, const Pb__Stacks *message)
{
	guint at = bytes->len;

	g_byte_array_set_size(bytes, at + pb__stacks__get_packed_size(message));
	pb__stacks__pack(message, bytes->data + at);
}

static ProtobufCBinaryData string_to_bytes(const char *text)
{
	return (ProtobufCBinaryData){ text ? strlen(text) : 0, (u8 *)text };
}

static void append_binary(GByteArray *bytes, const struct binary *binary)
{
	Pb__StackBinary entry = PB__STACK_BINARY__INIT, *entries = &entry;
	Pb__Stacks message = PB__STACKS__INIT;

	entry.has_path = true;
	entry.path = string_to_bytes(binary->path);
	entry.has_build_id = binary->build_id.size;
	entry.build_id =
		(ProtobufCBinaryData){ binary->build_id.size, (u8 *)binary->build_id.bytes };
	entry.has_size = entry.has_mtime = !binary->build_id.size;
	entry.size = binary->size;
	entry.mtime = binary->mtime;
	if (binary->layout) {
		entry.n_layout = binary->layout->len * PLACEMENT_FIELDS;
		entry.layout = (u64 *)binary->layout->data;
	}
	message.n_binaries = 1;
	message.binaries = &entries;
	append(bytes, &message);
}

static void append_site(GByteArray *bytes, const struct site *site, GHashTable *binary_indexes)
{
	Pb__Site entry = PB__SITE__INIT, *entries = &entry;
	Pb__Stacks message = PB__STACKS__INIT;

	if (site->binary && !g_hash_table_contains(binary_indexes, site->binary)) {
		append_binary(bytes, site->binary);
		g_hash_table_insert(binary_indexes, (void *)site->binary,
				    GUINT_TO_POINTER(g_hash_table_size(binary_indexes)));
	}
	entry.has_kind = true;
	entry.kind = site->kind;
	entry.has_binary = entry.has_offset = site->binary != NULL;
	entry.binary = GPOINTER_TO_UINT(g_hash_table_lookup(binary_indexes, site->binary));
	entry.offset = site->number;
	entry.has_name = !site->binary;
	entry.name = string_to_bytes(site->name);
	entry.has_distance = entry.has_instructions = entry.has_counts_as = site->kind ==
									    SITE_COUNT;
	entry.distance = (s64)(site->to - site->number);
	entry.instructions = site->instructions;
	entry.counts_as = site->counts_as;
	message.n_sites = 1;
	message.sites = &entries;
	append(bytes, &message);
}

static void append_nodes(GByteArray *bytes, const struct stacks *stacks)
{
	size_t len = stacks->nodes->len - 1;
	g_autofree u32 *parents = g_new(u32, len), *sites = g_new(u32, len);
	g_autofree u64 *values = g_new(u64, NR_WEIGHTS * len);
	Pb__Column columns[NR_WEIGHTS], *weights[NR_WEIGHTS];
	Pb__Stacks message = PB__STACKS__INIT;

	for (size_t i = 0; i < len; i++) {
		const struct node *node = stacks_node(stacks, i + 1);

		parents[i] = i + 1 - node->parent;
		sites[i] = node->site;
		for (int weight = 0; weight < NR_WEIGHTS; weight++)
			values[weight * len + i] = stacks_weights(stacks, i + 1)[weight];
	}
	for (int weight = 0; weight < NR_WEIGHTS; weight++) {
		weights[weight] = &columns[weight];
		pb__column__init(&columns[weight]);
		if (!stacks_total(stacks, weight))
			continue;
		columns[weight].n_values = len;
		columns[weight].values = values + weight * len;
		message.n_weights = weight + 1;
	}
	message.n_parents = message.n_node_sites = len;
	message.parents = parents;
	message.node_sites = sites;
	message.weights = weights;
	append(bytes, &message);
}

static void append_counts(GByteArray *bytes, const struct stacks *stacks)
{
	size_t len = stacks->counts.len;
	g_autofree struct count *sorted = counts_sorted(&stacks->counts);
	g_autofree u32 *nodes = g_new(u32, len), *sites = g_new(u32, len);
	g_autofree u64 *counts = g_new(u64, len);
	Pb__Stacks message = PB__STACKS__INIT;

	for (size_t i = 0; i < len; i++) {
		nodes[i] = sorted[i].from - (i ? sorted[i - 1].from : 0);
		sites[i] = sorted[i].to;
		counts[i] = sorted[i].count;
	}
	message.n_count_nodes = message.n_count_sites = message.n_counts = len;
	message.count_nodes = nodes;
	message.count_sites = sites;
	message.counts = counts;
	append(bytes, &message);
}

GByteArray *stacks_pack(const struct stacks *stacks, u32 max_nodes, u64 *nr_pruned)
{
	g_autoptr(GHashTable) binary_indexes = g_hash_table_new(NULL, NULL);
	GByteArray *bytes = g_byte_array_new();
	struct stacks *stored = stacks_new();
	u32 nr_nodes;

	stacks_copy(stored, stacks, 1, copy_without_ids, NULL);
	nr_nodes = stored->nodes->len;
	if (stored->nodes->len + stored->counts.len > max_nodes)
		stored = (stored->counts.len ? prune_contexts : prune_stacks)(stored, max_nodes);
	*nr_pruned += nr_nodes - MIN(nr_nodes, stored->nodes->len);
	stored = sort_tree(stored);
	for (guint i = 0; i < stored->sites->len; i++)
		append_site(bytes, stored->sites->pdata[i], binary_indexes);
	if (stored->sites->len)
		append_nodes(bytes, stored);
	if (stored->counts.len)
		append_counts(bytes, stored);
	stacks_free(stored);
	return bytes;
}

static char *bytes_to_string(ProtobufCBinaryData bytes)
{
	return g_strndup(bytes.len ? (char *)bytes.data : "", bytes.len);
}

static bool unpack_count_site(const Pb__Site *entry, struct site *site)
{
	site->to = entry->offset + entry->distance;
	site->instructions = entry->instructions;
	site->counts_as = entry->counts_as;
	if (entry->counts_as == COUNT_INDIRECT)
		return !entry->instructions;
	return entry->counts_as < NR_RANGE_KINDS && site->to >= entry->offset &&
	       entry->instructions <= BLOCK_LENGTH_MAX;
}

static bool unpack_site(struct stacks *stacks, const Pb__Stacks *message, const Pb__Site *entry,
			bool is_context, u32 *index)
{
	struct site site = { .kind = entry->kind };
	g_autofree char *text = NULL;
	g_autoptr(GArray) layout = NULL;
	struct binary binary = {};

	if (is_context && entry->kind == SITE_COUNT && !unpack_count_site(entry, &site))
		return false;
	if (is_context ? entry->kind == SITE_CALL || entry->kind == SITE_COUNT :
			 entry->kind == SITE_CODE || entry->kind == SITE_LINK ||
				 entry->kind == SITE_UNWOUND) {
		const Pb__StackBinary *stored = entry->binary < message->n_binaries ?
							message->binaries[entry->binary] :
							NULL;

		if (!stored || stored->path.len > PATH_MAX ||
		    stored->build_id.len > BUILD_ID_SIZE ||
		    stored->n_layout > PROFCOLLECT_SEGMENTS_MAX * PLACEMENT_FIELDS)
			return false;
		binary.path = text = bytes_to_string(stored->path);
		if (stored->build_id.len)
			build_id_set(&binary.build_id, stored->build_id.data, stored->build_id.len);
		binary.size = stored->size;
		binary.mtime = stored->mtime;
		if (stored->n_layout >= PLACEMENT_FIELDS)
			binary.layout = layout = g_array_append_vals(
				g_array_new(false, false, sizeof(struct placement)), stored->layout,
				stored->n_layout / PLACEMENT_FIELDS);
		site.binary = &binary;
		site.number = entry->offset;
	} else if (entry->name.len < PROFCOLLECT_NAME_MAX) {
		site.name = text = bytes_to_string(entry->name);
		/* Show a kind of site from a later version as a label. */
		if (entry->kind > (is_context ? SITE_THREAD : SITE_UNWOUND))
			site.kind = SITE_LABEL;
	} else {
		return false;
	}
	*index = stacks_add_site(stacks, &site);
	return true;
}

static bool unpack_counts(struct stacks *stacks, const Pb__Stacks *message, const u32 *sites,
			  const u32 *new_nodes)
{
	u64 node = 0;

	if (message->n_count_nodes != message->n_counts ||
	    message->n_count_sites != message->n_counts)
		return false;
	for (size_t i = 0; i < message->n_counts; i++) {
		u32 site = message->count_sites[i];

		node += message->count_nodes[i];
		if (!node || node > message->n_parents || site >= message->n_sites ||
		    ((const struct site *)stacks->sites->pdata[sites[site]])->kind != SITE_COUNT)
			return false;
		counts_add(&stacks->counts, new_nodes[node], sites[site], message->counts[i]);
	}
	return true;
}

static bool unpack_nodes(struct stacks *stacks, const Pb__Stacks *message, const u32 *sites,
			 unsigned int max_depth)
{
	g_autofree u32 *new_nodes = g_new0(u32, message->n_parents + 1);
	g_autofree u16 *depths = g_new0(u16, message->n_parents + 1);

	for (size_t i = 0; i < message->n_parents; i++) {
		size_t node = i + 1, parent = node - message->parents[i];
		u64 weights[NR_WEIGHTS] = {};
		const struct site *site;

		if (parent >= node || message->node_sites[i] >= message->n_sites)
			return false;
		site = stacks->sites->pdata[sites[message->node_sites[i]]];
		depths[node] = depths[parent] + 1;
		if (depths[node] > max_depth || site->kind == SITE_THREAD ||
		    site->kind == SITE_COUNT ||
		    (site->kind == SITE_PROCESS) != (parent == STACKS_ROOT))
			return false;
		for (size_t weight = 0; weight < MIN(message->n_weights, NR_WEIGHTS); weight++)
			if (i < message->weights[weight]->n_values)
				weights[weight] = message->weights[weight]->values[i];
		new_nodes[node] =
			stacks_add_node(stacks, new_nodes[parent], sites[message->node_sites[i]]);
		stacks_add_weights(stacks, new_nodes[node], weights, 1);
	}
	return unpack_counts(stacks, message, sites, new_nodes);
}

static bool unpack(struct stacks **stacks, const u8 *data, size_t size, bool is_context)
{
	Pb__Stacks *message = pb__stacks__unpack(NULL, size, data);
	g_autofree u32 *sites = NULL;
	bool valid;

	if (!message)
		return false;
	*stacks = *stacks ?: stacks_new();
	sites = g_new0(u32, message->n_sites);
	valid = message->n_parents == message->n_node_sites;
	for (size_t i = 0; valid && i < message->n_sites; i++)
		valid = unpack_site(*stacks, message, message->sites[i], is_context, &sites[i]);
	valid = valid && unpack_nodes(*stacks, message, sites,
				      is_context ? CONTEXT_DEPTH_MAX + 1 : DEPTH_MAX);
	pb__stacks__free_unpacked(message, NULL);
	return valid;
}

bool stacks_unpack(struct stacks **stacks, const u8 *data, size_t size)
{
	return unpack(stacks, data, size, false);
}

bool contexts_unpack(struct stacks **contexts, const u8 *data, size_t size)
{
	return unpack(contexts, data, size, true);
}
