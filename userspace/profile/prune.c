// SPDX-License-Identifier: GPL-2.0
#include "profile/prune.h"

static const struct site rare = { .kind = SITE_LABEL, .name = "[rare]" };

struct pruning {
	u64 *samples; /* for each node, including its descendants */
	u64 threshold; /* a node with fewer samples is rare */
	u32 nr_ties; /* how many more nodes with exactly that many can be kept */
	bool *is_kept;
};

/* A stacks_map_fn that collapses each rare subtree to "[rare]". Processes are always kept. */
static u32 copy_unless_rare(void *context, struct stacks *to, u32 parent, const struct stacks *from,
			    u32 node)
{
	u32 caller = stacks_node(from, node)->parent;
	struct pruning *pruning = context;
	bool wins_tie = pruning->samples[node] == pruning->threshold && pruning->nr_ties &&
			pruning->is_kept[caller];

	pruning->nr_ties -= wins_tie;
	pruning->is_kept[node] = caller == STACKS_ROOT ||
				 pruning->samples[node] > pruning->threshold || wins_tie;
	if (pruning->is_kept[node])
		return stacks_add_child(to, parent, stacks_site(from, node));
	return pruning->is_kept[caller] ? stacks_add_child(to, parent, &rare) : parent;
}

static int largest_first(const void *a, const void *b)
{
	return compare_u64(*(const u64 *)b, *(const u64 *)a);
}

/* Each node that is kept may gain a "[rare]" child, so only half of @max_nodes are kept. */
struct stacks *prune_stacks(struct stacks *stacks, u32 max_nodes)
{
	g_autofree u64 *samples = stacks_inclusive(stacks);
	g_autofree u64 *sorted = g_memdup2(samples, stacks->nodes->len * sizeof(*samples));
	g_autofree bool *is_kept = g_new0(bool, stacks->nodes->len);
	struct pruning pruning = { .samples = samples, .is_kept = is_kept };
	struct stacks *pruned = stacks_new();

	qsort(sorted, stacks->nodes->len, sizeof(*sorted), largest_first);
	pruning.threshold = sorted[max_nodes / 2];
	for (u32 i = 0; i < max_nodes / 2; i++)
		pruning.nr_ties += sorted[i] == pruning.threshold;
	stacks_copy(pruned, stacks, 1, copy_unless_rare, &pruning);
	stacks_free(stacks);
	return pruned;
}

/* Returns the most instructions that a context can have, with its callees, and be rare. */
static u64 find_threshold(const struct stacks *contexts, const u64 *instructions, u32 max_size)
{
	g_autofree u64(*sizes)[2] = g_malloc0_n(contexts->nodes->len, sizeof(*sizes));
	u64 size = 0;

	for (u32 i = 0; i < contexts->nodes->len; i++)
		sizes[i][0] = instructions[i];
	counts_for_each(count, &contexts->counts)
		sizes[count->from][1]++;
	qsort(sizes, contexts->nodes->len, sizeof(*sizes), largest_first);
	for (u32 i = 0; i < contexts->nodes->len; i++) {
		size += 1 + sizes[i][1];
		if (size > max_size)
			return sizes[i][0];
	}
	return 0;
}

/* The counts of "[rare]" take as much room as a flat profile, so only half of @max_size is kept. */
struct stacks *prune_contexts(struct stacks *contexts, u32 max_size)
{
	g_autofree u64 *instructions = stacks_inclusive(contexts);
	g_autofree u32 *new_nodes = g_new0(u32, contexts->nodes->len);
	g_autofree u32 *processes = g_new0(u32, contexts->nodes->len);
	u64 threshold = find_threshold(contexts, instructions, max_size / 2);
	struct stacks *pruned = stacks_new();

	for (u32 i = STACKS_ROOT + 1; i < contexts->nodes->len; i++) {
		u32 parent = stacks_node(contexts, i)->parent;
		const struct site *site = stacks_site(contexts, i);

		if (parent == STACKS_ROOT || instructions[i] > threshold)
			new_nodes[i] = stacks_add_child(pruned, new_nodes[parent], site);
		else
			new_nodes[i] = stacks_add_child(pruned, processes[parent], &rare);
		processes[i] = parent == STACKS_ROOT ? new_nodes[i] : processes[parent];
	}
	stacks_copy_counts(pruned, contexts, 1, new_nodes);
	stacks_free(contexts);
	return pruned;
}
