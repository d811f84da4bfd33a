// SPDX-License-Identifier: GPL-2.0
#include "service/copier.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel/knobs.h"
#include "util/machine.h"
#include "util/stop.h"

/* The copies may take this share of max_trace_limit. */
#define LIMIT_DIVISOR 2

/* Returns the traces that @copier has not seen, and forgets those that have gone. */
static GPtrArray *take_new_traces(struct trace_copier *copier, const GArray *traces)
{
	g_autoptr(GHashTable) seen_before = copier->seen;
	GPtrArray *names = g_ptr_array_new();

	copier->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	store_for_each(trace, traces) {
		g_hash_table_add(copier->seen, g_strdup(trace->name));
		if (!seen_before || !g_hash_table_contains(seen_before, trace->name))
			g_ptr_array_add(names, trace->name);
	}
	return names;
}

void trace_copier_update(struct trace_copier *copier, const struct store *store,
			 struct images *images)
{
	g_autoptr(GArray) traces = NULL;
	g_autoptr(GPtrArray) names = NULL;
	u64 limit;

	if (copier->child && !waitpid(copier->child, NULL, WNOHANG))
		return;
	copier->child = 0;
	if (!module_loaded() || store_list(store, TRACE_DIR, TRACE_SUFFIX, &traces))
		return;
	names = take_new_traces(copier, traces);
	if (!names->len || knob_read_u64("max_trace_limit", &limit))
		return;
	copier->child = fork_tied_to_parent();
	if (!copier->child) {
		stop_release_signals();
		copies_make(store, names, images, limit / LIMIT_DIVISOR);
		_exit(EXIT_SUCCESS);
	}
	copier->child = MAX(copier->child, 0);
}

void trace_copier_stop(struct trace_copier *copier)
{
	if (copier->child) {
		kill(copier->child, SIGKILL);
		waitpid(copier->child, NULL, 0);
	}
	g_clear_pointer(&copier->seen, g_hash_table_unref);
}
