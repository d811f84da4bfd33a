// SPDX-License-Identifier: GPL-2.0
#include "decode/thread_totals.h"

static guint thread_hash(gconstpointer data)
{
	return ((const struct thread *)data)->tid;
}

static int compare_threads(gconstpointer first, gconstpointer second)
{
	const struct thread *a = first, *b = second;
	int order = compare_u64(a->tid, b->tid) ?: compare_u64(a->pid, b->pid);

	return order ?: strcmp(a->comm, b->comm);
}

static gboolean thread_equal(gconstpointer a, gconstpointer b)
{
	return !compare_threads(a, b);
}

GHashTable *thread_totals_new(void)
{
	return g_hash_table_new_full(thread_hash, thread_equal, g_free, NULL);
}

u64 *thread_totals_counter(GHashTable *totals, const struct thread *thread)
{
	struct thread_total *total = g_hash_table_lookup(totals, thread);

	if (!total) {
		total = g_new0(struct thread_total, 1);
		total->thread = *thread;
		g_hash_table_add(totals, total);
	}
	return &total->instructions;
}

void thread_totals_merge(GHashTable *totals, GHashTable *other)
{
	struct thread_total *total;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, other);
	while (g_hash_table_iter_next(&iter, (void **)&total, NULL))
		*thread_totals_counter(totals, &total->thread) += total->instructions;
}

GArray *thread_totals_sorted(GHashTable *totals)
{
	GArray *sorted = g_array_new(false, false, sizeof(struct thread_total));
	struct thread_total *total;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, totals);
	while (g_hash_table_iter_next(&iter, (void **)&total, NULL))
		g_array_append_vals(sorted, total, 1);
	g_array_sort(sorted, compare_threads);
	return sorted;
}
