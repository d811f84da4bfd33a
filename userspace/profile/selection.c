// SPDX-License-Identifier: GPL-2.0
#include "profile/selection.h"

#include <fnmatch.h>

#define NAMES_SUGGESTED 8

/* The state of one call of selection_apply(). */
struct selector {
	const struct selection *selection;
	GHashTable *process_tree; /* the PIDs of the ancestor and its descendants */
	/* For each wanted name and PID, whether it has matched a process. */
	bool *names_seen;
	bool *pids_seen;
};

guint process_list_add_names(struct process_list *list, const char *names)
{
	g_auto(GStrv) parts = g_strsplit(names, ",", -1);
	guint nr_added = 0;

	list->names = list->names ?: g_ptr_array_new_with_free_func(g_free);
	for (char **name = parts; *name; name++) {
		if (!g_strstrip(*name)[0])
			continue;
		g_ptr_array_add(list->names, g_strdup(*name));
		nr_added++;
	}
	return nr_added;
}

static void clear_list(struct process_list *list)
{
	g_clear_pointer(&list->names, g_ptr_array_unref);
	g_clear_pointer(&list->pids, g_array_unref);
}

void selection_clear(struct selection *selection)
{
	clear_list(&selection->wanted);
	clear_list(&selection->excluded);
}

static guint nr_names(const struct process_list *list)
{
	return list->names ? list->names->len : 0;
}

static guint nr_pids(const struct process_list *list)
{
	return list->pids ? list->pids->len : 0;
}

const char *process_short_name(const char *name)
{
	const char *slash = strrchr(name, '/');

	/*
	 * A kernel thread's name is in brackets, and is not a path even if it has a slash, as
	 * "[kworker/0:1]" does.
	 */
	return slash && slash[1] && name[0] != '[' ? slash + 1 : name;
}

static bool name_matches(const char *pattern, const char *name, bool partial)
{
	const char *subject = strchr(pattern, '/') ? name : process_short_name(name);
	g_autofree char *unbracketed = NULL;

	if (!strcmp(pattern, subject) || (partial && strstr(name, pattern)))
		return true;
	if (name[0] == '[' && g_str_has_suffix(name, "]"))
		subject = unbracketed = g_strndup(name + 1, strlen(name) - 2);
	/*
	 * Without * or ?, compare literally: fnmatch() would take "[kswapd0]" for a set of
	 * letters.
	 */
	if (!strpbrk(pattern, "*?"))
		return !strcmp(pattern, subject);
	return !fnmatch(pattern, subject, FNM_NOESCAPE);
}

/*
 * Whether @process matches @list. Marks each matching entry in @names_seen and @pids_seen,
 * unless those are NULL.
 */
static bool is_listed(const struct process_list *list, const struct site *process, bool partial,
		      bool *names_seen, bool *pids_seen)
{
	bool listed = false;

	for (guint i = 0; i < nr_names(list); i++) {
		if (!name_matches(list->names->pdata[i], process->name, partial))
			continue;
		listed = true;
		if (names_seen)
			names_seen[i] = true;
	}
	for (guint i = 0; i < nr_pids(list); i++) {
		if (g_array_index(list->pids, u32, i) != process->number)
			continue;
		listed = true;
		if (pids_seen)
			pids_seen[i] = true;
	}
	return listed;
}

static bool keeps_process(struct selector *selector, const struct site *process)
{
	const struct selection *selection = selector->selection;
	const struct process_list *wanted = &selection->wanted;

	if (is_listed(wanted, process, selection->partial, selector->names_seen,
		      selector->pids_seen) ||
	    g_hash_table_contains(selector->process_tree, GUINT_TO_POINTER(process->number)) ||
	    !(nr_names(wanted) || nr_pids(wanted) || selection->ancestor))
		return !is_listed(&selection->excluded, process, false, NULL, NULL);
	return false;
}

static u32 copy_if_selected(void *context, struct stacks *to, u32 parent, const struct stacks *from,
			    u32 node)
{
	const struct site *site = stacks_site(from, node);
	struct selector *selector = context;

	if (site->kind == SITE_PROCESS && !keeps_process(selector, site))
		return STACKS_DROPPED;
	if (site->kind == SITE_KERNEL && selector->selection->omit_kernel_frames)
		return parent;
	if (site->kind > SITE_THREAD && site->kind != SITE_KERNEL &&
	    selector->selection->omit_user_frames)
		return parent;
	return stacks_add_child(to, parent, site);
}

/*
 * Returns the set of @ancestor and its descendants. @parents is not in order of time, so one
 * pass is not enough: first list each parent's children, then walk the tree.
 */
static GHashTable *find_process_tree(const GArray *parents, u32 ancestor)
{
	g_autoptr(GHashTable)
		children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
	GSList *pending = ancestor ? g_slist_prepend(NULL, GUINT_TO_POINTER(ancestor)) : NULL;
	GHashTable *process_tree = g_hash_table_new(NULL, NULL);

	for (guint i = 0; ancestor && i < parents->len; i++) {
		const struct process_parent *relation =
			&g_array_index(parents, struct process_parent, i);
		void *parent = GUINT_TO_POINTER(relation->parent), *siblings = NULL;

		g_hash_table_steal_extended(children, parent, NULL, &siblings);
		g_hash_table_insert(children, parent,
				    g_slist_prepend(siblings, GUINT_TO_POINTER(relation->pid)));
	}
	while (pending) {
		void *pid = pending->data, *more = NULL;

		pending = g_slist_delete_link(pending, pending);
		g_hash_table_add(process_tree, pid);
		g_hash_table_steal_extended(children, pid, NULL, &more);
		pending = g_slist_concat(more, pending);
	}
	return process_tree;
}

static int busiest_first(const void *a, const void *b, void *inclusive)
{
	const u64 *samples = inclusive;

	return compare_u64(samples[*(const u32 *)b], samples[*(const u32 *)a]);
}

static char *suggest_names(const struct stacks *stacks)
{
	g_autoptr(GArray) processes = g_array_new(false, false, sizeof(u32));
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree u64 *samples = stacks_inclusive(stacks);

	for (u32 node = STACKS_ROOT + 1; node < stacks->nodes->len; node++)
		if (stacks_node(stacks, node)->parent == STACKS_ROOT)
			g_array_append_val(processes, node);
	g_array_sort_with_data(processes, busiest_first, samples);
	for (guint i = 0; i < processes->len && names->len < NAMES_SUGGESTED; i++) {
		const struct site *site = stacks_site(stacks, g_array_index(processes, u32, i));
		const char *name = process_short_name(site->name);

		if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
			g_ptr_array_add(names, (char *)name);
	}
	g_ptr_array_add(names, NULL);
	return g_strjoinv(", ", (char **)names->pdata);
}

static void warn_unmatched(const struct selector *selector)
{
	const struct process_list *wanted = &selector->selection->wanted;

	for (guint i = 0; i < nr_names(wanted); i++)
		if (!selector->names_seen[i])
			pr_warn("'%s' matched no process that ran",
				(char *)wanted->names->pdata[i]);
	for (guint i = 0; i < nr_pids(wanted); i++)
		if (!selector->pids_seen[i])
			pr_warn("PID %u matched no process that ran",
				g_array_index(wanted->pids, u32, i));
}

int selection_apply(const struct selection *selection, struct stacks **stacks)
{
	g_autofree bool *names_seen = g_new0(bool, nr_names(&selection->wanted) + 1);
	g_autofree bool *pids_seen = g_new0(bool, nr_pids(&selection->wanted) + 1);
	struct stacks *all = *stacks ?: stacks_new();
	g_autoptr(GHashTable)
		process_tree = find_process_tree(all->timeline.parents, selection->ancestor);
	struct selector selector = { selection, process_tree, names_seen, pids_seen };
	u64 nr_samples = stacks_total(all, WEIGHT_SAMPLES);
	int err = 0;

	*stacks = stacks_new();
	stacks_copy(*stacks, all, 1, copy_if_selected, &selector);
	warn_unmatched(&selector);
	if (nr_samples && !stacks_total(*stacks, WEIGHT_SAMPLES)) {
		g_autofree char *names = suggest_names(all);

		err = fail(ENODATA,
			   "none of the %" PRIu64
			   " samples is from a selected process; the busiest processes were: %s",
			   nr_samples, names);
	}
	stacks_free(all);
	return err;
}
