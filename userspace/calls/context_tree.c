// SPDX-License-Identifier: GPL-2.0
#include "calls/context_tree.h"

#include "util/hash.h"
#include "util/huge_pages.h"

#define FIRST_INDEX_BITS 16

struct context {
	u32 parent; /* 0 for a thread */
	u32 place; /* for a thread, its node in the tree's threads */
	u32 thread; /* the context of the thread */
	u32 depth;
};

static u32 capacity(const struct context_tree *tree)
{
	return BIT(tree->index_bits - 1);
}

/* Steps that run together have nearby numbers, so their slots share a cache line. */
static size_t first_slot(const struct context_tree *tree, u32 context, u32 step)
{
	return hash_64((u64)context << 32 | step / 8, tree->index_bits) ^ step % 8;
}

static size_t next_slot(const struct context_tree *tree, size_t slot)
{
	return (slot + 1) & (BIT(tree->index_bits) - 1);
}

static u32 *index_slot(const struct context_tree *tree, u32 context, u32 step)
{
	size_t i;

	for (i = first_slot(tree, context, step); tree->index[i]; i = next_slot(tree, i)) {
		const struct counter *counter = &tree->counters[tree->index[i]];

		if (counter->step == step && counter->context == context)
			break;
	}
	return &tree->index[i];
}

static void resize(struct context_tree *tree, unsigned int index_bits)
{
	struct counter *old = tree->counters;

	tree->index_bits = index_bits;
	tree->counters = huge_pages_alloc(capacity(tree), sizeof(*old) + 2 * sizeof(*tree->index));
	tree->index = (u32 *)(tree->counters + capacity(tree));
	memcpy(tree->counters, old ?: &(struct counter){}, tree->nr_counters * sizeof(*old));
	g_aligned_free(old);
	memset(tree->index, 0, BIT(index_bits) * sizeof(*tree->index));
	/* No two counters are equal, so there is no need to compare them. */
	for (u32 number = 1; number < tree->nr_counters; number++) {
		size_t i = first_slot(tree, tree->counters[number].context,
				      tree->counters[number].step);

		while (tree->index[i])
			i = next_slot(tree, i);
		tree->index[i] = number;
	}
}

void context_tree_init(struct context_tree *tree)
{
	*tree = (struct context_tree){
		.nr_counters = 1,
		.contexts = g_array_new(false, true, sizeof(struct context)),
		.threads = stacks_new(),
	};
	g_array_set_size(tree->contexts, 1);
	resize(tree, FIRST_INDEX_BITS);
}

void context_tree_clear(struct context_tree *tree)
{
	stacks_free(tree->threads);
	counts_clear(&tree->children);
	g_array_unref(tree->contexts);
	g_aligned_free(tree->counters);
}

static struct context context_at(const struct context_tree *tree, u32 context)
{
	return g_array_index(tree->contexts, struct context, context);
}

static u32 get_child(struct context_tree *tree, u32 parent, u32 place)
{
	u32 child = counts_get(&tree->children, parent, place);
	struct context context = context_at(tree, parent);

	if (child)
		return child;
	child = tree->contexts->len;
	context = (struct context){ parent, place, parent ? context.thread : child,
				    context.depth + 1 };
	g_array_append_val(tree->contexts, context);
	counts_add(&tree->children, parent, place, child);
	return child;
}

u32 context_tree_thread(struct context_tree *tree, const struct call_thread *thread)
{
	struct site process = { SITE_PROCESS, .name = thread->process_name };
	struct site site = { SITE_THREAD, .name = thread->name };
	u32 node = stacks_add_child(tree->threads, STACKS_ROOT, &process);

	return get_child(tree, 0, stacks_add_child(tree->threads, node, &site));
}

u32 context_tree_callee(struct context_tree *tree, u32 context, u32 place)
{
	struct context caller = context_at(tree, context);

	if (caller.depth > CONTEXT_DEPTH_MAX)
		return context;
	if (caller.depth == CONTEXT_DEPTH_MAX)
		return get_child(tree, context, PLACE_MISSING_FRAMES);
	if (tree->nr_counters < COUNTERS_MAX || counts_get(&tree->children, context, place))
		return get_child(tree, context, place);
	tree->was_full = true;
	return get_child(tree, caller.thread, PLACE_UNKNOWN_CALLERS);
}

u32 context_tree_link(struct context_tree *tree, u32 previous, u32 context, u32 step)
{
	u32 *slot;

	if (tree->nr_counters == capacity(tree))
		resize(tree, tree->index_bits + 1);
	slot = index_slot(tree, context, step);
	if (!*slot) {
		*slot = tree->nr_counters++;
		tree->counters[*slot] = (struct counter){ .step = step, .context = context };
	}
	tree->counters[previous].next[step % 2] = *slot;
	return *slot;
}

/* Copies a tree into a profile's contexts. Each table holds an index plus 1, or 0 until known. */
struct conversion {
	const struct context_tree *tree;
	const struct steps *steps;
	const struct places *places;
	struct stacks *stacks;
	u32 *nodes; /* by context */
	u32 *sites; /* by step_index() */
	struct counts call_sites; /* by place */
};

static u32 site_of_place(struct conversion *conv, u32 place)
{
	u32 site = counts_get(&conv->call_sites, place, 0);
	struct place at = places_at(conv->places, place);
	g_autofree char *label = site || at.binary ? NULL : place_label(place);

	if (site)
		return site - 1;
	site = stacks_add_site(conv->stacks,
			       &(struct site){ at.binary ? SITE_CALL : SITE_LABEL, at.binary, label,
					       .number = at.address });
	counts_add(&conv->call_sites, place, 0, site + 1);
	return site;
}

/* The recursion is no deeper than CONTEXT_DEPTH_MAX. */
static u32 node_of(struct conversion *conv, u32 number)
{
	struct context context = context_at(conv->tree, number);
	const struct stacks *threads = conv->tree->threads;
	u32 parent;

	if (conv->nodes[number])
		return conv->nodes[number];
	if (context.parent) {
		parent = node_of(conv, context.parent);
		conv->nodes[number] =
			stacks_add_node(conv->stacks, parent, site_of_place(conv, context.place));
	} else {
		parent = stacks_add_child(conv->stacks, STACKS_ROOT,
					  stacks_site(threads,
						      stacks_node(threads, context.place)->parent));
		conv->nodes[number] =
			stacks_add_child(conv->stacks, parent, stacks_site(threads, context.place));
	}
	return conv->nodes[number];
}

static u32 site_of_step(struct conversion *conv, u32 index, const struct step *step)
{
	struct site site = {
		.kind = SITE_COUNT,
		.binary = step->binary,
		.number = step->first,
		.to = step->last,
		.instructions = step->instructions,
		.counts_as = step->counts_as,
	};

	if (!step->instructions)
		site.to = step->target == step->binary ? step->target_address : 0;
	conv->sites[index] = conv->sites[index] ?: stacks_add_site(conv->stacks, &site) + 1;
	return conv->sites[index] - 1;
}

struct stacks *context_tree_take(struct context_tree *tree, const struct steps *steps,
				 const struct places *places, double factor)
{
	g_autofree u32 *nodes = g_new0(u32, tree->contexts->len);
	g_autofree u32 *sites = g_new0(u32, steps->by_index->len);
	struct conversion conv = { tree, steps, places, stacks_new(), nodes, sites, {} };

	counts_reserve(&conv.stacks->counts, tree->nr_counters);
	for (u32 i = 1; i < tree->nr_counters; i++) {
		const struct counter *counter = &tree->counters[i];
		const struct step *step = steps_at(steps, step_index(counter->step));
		u32 node;

		/* A direct branch follows from the range that it ends. */
		if (!step || !counter->count ||
		    (!step->instructions && step->counts_as != COUNT_INDIRECT))
			continue;
		node = node_of(&conv, counter->context);
		counts_add(&conv.stacks->counts, node,
			   site_of_step(&conv, step_index(counter->step), step),
			   factor > 1 ? scale_saturating(counter->count, factor) : counter->count);
	}
	counts_clear(&conv.call_sites);
	context_tree_clear(tree);
	context_tree_init(tree);
	if (!conv.stacks->counts.len)
		g_clear_pointer(&conv.stacks, stacks_free);
	return conv.stacks;
}
