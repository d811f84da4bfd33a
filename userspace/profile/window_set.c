// SPDX-License-Identifier: GPL-2.0
#include "profile/window_set.h"

#define window_set_for_each(node, set)                                        \
	for (GTreeNode *node = (set) ? g_tree_node_first(set) : NULL; (node); \
	     (node) = g_tree_node_next(node))

/* No two runs of a set touch, so the order of their ends is also the order of their starts. */
static int by_end(const void *run_a, const void *run_b, void *unused)
{
	const struct window_run *a = run_a, *b = run_b;

	return compare_u64(a->instance, b->instance) ?: compare_u64(a->last, b->last);
}

static const struct window_run *run_at(GTreeNode *node)
{
	return node ? g_tree_node_key(node) : NULL;
}

static GTreeNode *first_to_reach(GTree *set, u64 instance, u32 number)
{
	return set ? g_tree_lower_bound(set, &(struct window_run){ instance, 0, number }) : NULL;
}

void window_set_add(GTree **set, struct window_run run)
{
	const struct window_run *near;

	*set = *set ?: g_tree_new_full(by_end, NULL, g_free, NULL);
	while ((near = run_at(first_to_reach(*set, run.instance, run.first - !!run.first))) &&
	       near->instance == run.instance && near->first <= run.last + 1ULL) {
		run.first = MIN(run.first, near->first);
		run.last = MAX(run.last, near->last);
		g_tree_remove(*set, near);
	}
	g_tree_insert(*set, g_memdup2(&run, sizeof(run)), NULL);
}

void window_set_merge(GTree **set, GTree *other)
{
	window_set_for_each(node, other)
		window_set_add(set, *run_at(node));
}

u64 window_set_size(GTree *set)
{
	u64 size = 0;

	window_set_for_each(node, set)
		size += run_at(node)->last - run_at(node)->first + 1ULL;
	return size;
}

u64 window_set_count_common(GTree *large, GTree *small)
{
	u64 count = 0;

	window_set_for_each(node, small) {
		const struct window_run *run = run_at(node), *other;

		for (GTreeNode *at = first_to_reach(large, run->instance, run->first);
		     (other = run_at(at)) && other->instance == run->instance &&
		     other->first <= run->last;
		     at = g_tree_node_next(at))
			count += MIN(run->last, other->last) - MAX(run->first, other->first) + 1ULL;
	}
	return count;
}

GArray *window_set_pack(GTree *set)
{
	GArray *numbers = g_array_new(false, false, sizeof(u64));

	window_set_for_each(node, set) {
		const struct window_run *run = run_at(node);
		const u64 pair[] = { run->instance, (u64)run->first << 32 | run->last };

		g_array_append_vals(numbers, pair, ARRAY_SIZE(pair));
	}
	return numbers;
}

bool window_set_unpack(GTree **set, const u64 *numbers, size_t len)
{
	for (size_t i = 0; i + 1 < len; i += 2) {
		struct window_run run = { numbers[i], numbers[i + 1] >> 32, numbers[i + 1] };

		if (run.first > run.last)
			return false;
		window_set_add(set, run);
	}
	return len % 2 == 0;
}
