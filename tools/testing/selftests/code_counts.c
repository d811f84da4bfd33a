// SPDX-License-Identifier: GPL-2.0
#include "code_counts.h"

#include <stdio.h>

#include "stock_perf.h"
#include "symbols/functions.h"

#define FUNCTIONS "counted_work,counted_hot,counted_cold,counted_indirect,counted_loop"
#define WORK_ENTRY "counted_work+0x0"
#define INSTRUCTION_SIZE 4

static struct code_counts code_counts_new(void)
{
	return (struct code_counts){ g_tree_new((GCompareFunc)strcmp),
				     g_tree_new((GCompareFunc)strcmp) };
}

static u64 count_of(GTree *tree, const char *name)
{
	return GPOINTER_TO_SIZE(g_tree_lookup(tree, name));
}

static void add_count(GTree *tree, const char *path, const char *from, const char *to, u64 count)
{
	char *name;

	if (to && !strcmp(to, WORK_ENTRY))
		return;
	name = g_strjoin(" ", strrchr(path, '/') + 1, from, to, NULL);
	g_tree_insert(tree, name, GSIZE_TO_POINTER(count_of(tree, name) + count));
}

/* Returns "FUNCTION+OFFSET", or NULL if @address is not in a function of programs/counted.h. */
static char *name_address(const struct functions *functions, u64 address)
{
	const struct function *function = functions_at(functions, address);

	if (!function || function->is_stub || !g_str_has_prefix(function->name, "counted_"))
		return NULL;
	return g_strdup_printf("%s+0x%" PRIx64, function->name, address - function->address);
}

static void add_binary(struct code_counts *counts, const struct binary_profile *entry,
		       const struct functions *functions)
{
	const char *path = entry->binary->path;

	for (int kind = 0; kind < NR_RANGE_KINDS; kind++) {
		counts_for_each(range, &entry->counts[kind]) {
			for (u64 at = range->from; at <= range->to; at += INSTRUCTION_SIZE) {
				g_autofree char *name = name_address(functions, at);

				if (name)
					add_count(counts->instructions, path, name, NULL,
						  range->count);
			}
		}
	}
	for (int kind = COUNT_DIRECT; kind <= COUNT_INDIRECT; kind++) {
		counts_for_each(branch, &entry->counts[kind]) {
			g_autofree char *from = name_address(functions, branch->from);
			g_autofree char *to = name_address(functions, branch->to);

			if (from && to)
				add_count(counts->branches, path, from, to, branch->count);
		}
	}
}

struct code_counts count_in_profile(const struct profile *profile)
{
	g_autoptr(GPtrArray) entries = profile_sorted(profile);
	struct images *images = images_new();
	struct code_counts counts = code_counts_new();

	images_add_dir(images, PROGRAMS);
	for (guint i = 0; i < entries->len; i++) {
		const struct binary_profile *entry = entries->pdata[i];
		struct functions *functions;

		if (!strstr(entry->binary->path, "counted"))
			continue;
		if (functions_load(images, entry->binary, &functions))
			fail_case("cannot load the functions of %s", entry->binary->path);
		add_binary(&counts, entry, functions);
		functions_free(functions);
	}
	images_free(images);
	return counts;
}

struct perf_instruction {
	char tid[16];
	u64 address;
	char location[64];
	char path[256];
};

/*
 * perf's branch samples report an interrupt at the address of the preceding branch. So derive the
 * branches from perf's list of each thread's instructions instead.
 */
struct code_counts count_with_perf(bool all_cpus, const char *command)
{
	g_autoptr(GHashTable)
		previous_by_tid = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	const char *script;
	struct code_counts counts = code_counts_new();

	hide_kernel_symbols();
	/*
	 * The ETR driver stops a shared sink just before the sink's last user releases it. A CPU
	 * that starts tracing in between finds the sink stopped, and loses its trace. So either use
	 * one CPU, or trace system-wide, which never releases the sink.
	 */
	run_ok(all_cpus ? words("perf record -a") : words("taskset -c 0 perf record"),
	       words("-qBN --no-bpf-event -e cs_etm//u -m ,4M -o perf.data --"), words(command));
	script = run_ok("perf", "script", "-i", "perf.data", "--itrace=i1i", "--symbols", FUNCTIONS,
			"-F", "tid,ip,sym,symoff,dso");
	for (char *line = strtok(g_strdup(script), "\n"); line; line = strtok(NULL, "\n")) {
		struct perf_instruction *current = g_new(struct perf_instruction, 1);
		const struct perf_instruction *previous;
		char address[17];

		if (sscanf(line, "%15s %16s %63s (%255[^)])", current->tid, address,
			   current->location, current->path) != 4)
			fail_case("cannot parse this line from perf script: %s", line);
		current->address = g_ascii_strtoull(address, NULL, 16);
		add_count(counts.instructions, current->path, current->location, NULL, 1);

		previous = g_hash_table_lookup(previous_by_tid, current->tid);
		if (previous && current->address != previous->address + INSTRUCTION_SIZE)
			add_count(counts.branches, current->path, previous->location,
				  current->location, 1);
		g_hash_table_replace(previous_by_tid, current->tid, current);
	}
	return counts;
}

static u64 sum_matching(GTree *tree, const char *pattern)
{
	u64 sum = 0;

	for (GTreeNode *node = g_tree_node_first(tree); node; node = g_tree_node_next(node))
		if (g_pattern_match_simple(pattern, g_tree_node_key(node)))
			sum += GPOINTER_TO_SIZE(g_tree_node_value(node));
	return sum;
}

u64 nr_entries(const struct code_counts *counts, const char *file, const char *function)
{
	return sum_matching(counts->instructions, argf("%s %s+0x0", file, function));
}

u64 nr_calls(const struct code_counts *counts, const char *file, const char *function)
{
	return sum_matching(counts->branches, argf("%s * %s+0x0", file, function));
}

u64 nr_loop_branches(const struct code_counts *counts, const char *file, const char *function)
{
	return sum_matching(counts->branches, argf("%s %s+* %s+*", file, function, function));
}

static int report_tree_excess(GTree *tree, GTree *limits, const char *label)
{
	int found = 0;

	for (GTreeNode *node = g_tree_node_first(tree); node; node = g_tree_node_next(node)) {
		const char *name = g_tree_node_key(node);

		if (count_of(tree, name) <= count_of(limits, name))
			continue;
		printf("# %s: %s counted %" PRIu64 ", which is more than %" PRIu64 "\n", name,
		       label, count_of(tree, name), count_of(limits, name));
		found++;
	}
	return found;
}

int report_excess(const struct code_counts *counts, const struct code_counts *limit,
		  const char *label)
{
	return report_tree_excess(counts->instructions, limit->instructions, label) +
	       report_tree_excess(counts->branches, limit->branches, label);
}
