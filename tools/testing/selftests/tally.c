// SPDX-License-Identifier: GPL-2.0
#include "tally.h"

#include <stdio.h>

#include "support.h"
#include "symbols/functions.h"

#define FUNCTIONS "counted_work,counted_hot,counted_cold,counted_indirect,counted_loop"
#define ENTRY "counted_work+0x0"
#define INSTRUCTION_SIZE 4

static struct tally tally_new(void)
{
	return (struct tally){ g_tree_new((GCompareFunc)strcmp), g_tree_new((GCompareFunc)strcmp) };
}

static u64 count_of(GTree *counts, const char *name)
{
	return GPOINTER_TO_SIZE(g_tree_lookup(counts, name));
}

static void add(GTree *counts, const char *path, const char *from, const char *to, u64 count)
{
	char *name;

	if (to && !strcmp(to, ENTRY))
		return;
	name = g_strjoin(" ", strrchr(path, '/') + 1, from, to, NULL);
	g_tree_insert(counts, name, GSIZE_TO_POINTER(count_of(counts, name) + count));
}

static char *place(const struct functions *functions, u64 address)
{
	const struct function *function = functions_at(functions, address);

	if (!function || function->is_stub || !g_str_has_prefix(function->name, "counted_"))
		return NULL;
	return g_strdup_printf("%s+0x%" PRIx64, function->name, address - function->address);
}

static void add_binary(struct tally *tally, const struct binary_profile *entry,
		       const struct functions *functions)
{
	const char *path = entry->binary->path;

	for (int kind = 0; kind < NR_RANGE_KINDS; kind++) {
		counts_for_each(range, &entry->counts[kind]) {
			for (u64 at = range->from; at <= range->to; at += INSTRUCTION_SIZE) {
				g_autofree char *name = place(functions, at);

				if (name)
					add(tally->instructions, path, name, NULL, range->count);
			}
		}
	}
	for (int kind = COUNT_DIRECT; kind <= COUNT_INDIRECT; kind++) {
		counts_for_each(branch, &entry->counts[kind]) {
			g_autofree char *from = place(functions, branch->from);
			g_autofree char *to = place(functions, branch->to);

			if (from && to)
				add(tally->branches, path, from, to, branch->count);
		}
	}
}

struct tally tally_profile(const struct profile *profile)
{
	g_autoptr(GPtrArray) entries = profile_sorted(profile);
	struct images *images = images_new();
	struct tally tally = tally_new();

	for (guint i = 0; i < entries->len; i++) {
		const struct binary_profile *entry = entries->pdata[i];
		struct functions *functions;

		if (!strstr(entry->binary->path, "counted"))
			continue;
		if (functions_load(images, entry->binary, &functions))
			give_up("no functions in %s", entry->binary->path);
		add_binary(&tally, entry, functions);
		functions_free(functions);
	}
	images_free(images);
	return tally;
}

struct executed {
	char tid[16];
	u64 address;
	char place[64];
	char path[256];
};

/*
 * perf's own branch samples give an interrupt the place of the branch before it, so the branches
 * are taken from its list of each thread's instructions.
 */
struct tally tally_perf(bool all_cpus, const char *command)
{
	g_autoptr(GHashTable) latest = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	const char *script;
	struct tally tally = tally_new();

	/*
	 * The ETR driver stops a shared sink before its last user lets go. A CPU that joins in
	 * between finds it stopped, and loses its trace. So use one CPU, or never let go.
	 */
	shell_ok("%s -qBN --no-bpf-event -e cs_etm//u -m ,4M -o perf.data -- %s",
		 all_cpus ? "perf record -a" : "taskset -c 0 perf record", command);
	script = shell_ok("perf script -i perf.data --itrace=i1i --symbols " FUNCTIONS
			  " -F tid,ip,sym,symoff,dso");
	for (char *line = strtok(g_strdup(script), "\n"); line; line = strtok(NULL, "\n")) {
		struct executed *now = g_new(struct executed, 1);
		const struct executed *before;
		char address[17];

		if (sscanf(line, "%15s %16s %63s (%255[^)])", now->tid, address, now->place,
			   now->path) != 4)
			give_up("perf script printed: %s", line);
		now->address = g_ascii_strtoull(address, NULL, 16);
		add(tally.instructions, now->path, now->place, NULL, 1);

		before = g_hash_table_lookup(latest, now->tid);
		if (before && now->address != before->address + INSTRUCTION_SIZE)
			add(tally.branches, now->path, before->place, now->place, 1);
		g_hash_table_replace(latest, now->tid, now);
	}
	return tally;
}

static u64 sum_matching(GTree *counts, char *pattern)
{
	u64 sum = 0;

	for (GTreeNode *node = g_tree_node_first(counts); node; node = g_tree_node_next(node))
		if (g_pattern_match_simple(pattern, g_tree_node_key(node)))
			sum += GPOINTER_TO_SIZE(g_tree_node_value(node));
	g_free(pattern);
	return sum;
}

u64 tally_entries(const struct tally *tally, const char *file, const char *function)
{
	return sum_matching(tally->instructions, g_strdup_printf("%s %s+0x0", file, function));
}

u64 tally_calls(const struct tally *tally, const char *file, const char *function)
{
	return sum_matching(tally->branches, g_strdup_printf("%s * %s+0x0", file, function));
}

u64 tally_loops(const struct tally *tally, const char *file, const char *function)
{
	return sum_matching(tally->branches,
			    g_strdup_printf("%s %s+* %s+*", file, function, function));
}

static int excess(GTree *counts, GTree *limits, const char *label)
{
	int found = 0;

	for (GTreeNode *node = g_tree_node_first(counts); node; node = g_tree_node_next(node)) {
		const char *name = g_tree_node_key(node);

		if (count_of(counts, name) <= count_of(limits, name))
			continue;
		printf("# %s: %s has %" PRIu64 ", against %" PRIu64 "\n", name, label,
		       count_of(counts, name), count_of(limits, name));
		found++;
	}
	return found;
}

int tally_excess(const struct tally *tally, const struct tally *limit, const char *label)
{
	return excess(tally->instructions, limit->instructions, label) +
	       excess(tally->branches, limit->branches, label);
}
