// SPDX-License-Identifier: GPL-2.0
#include "export/llvm.h"

#include <elf.h>

#include "export/llvm_tree.h"
#include "profile/instruction_counts.h"
#include "symbols/functions.h"

#define ADVISED_FLAGS "-gline-tables-only -fdebug-info-for-profiling"

/* Start-up code and the compiler's own routines never have lines, and deserve no warning. */
#define WARNING_SHARE 0.1

struct conversion {
	const struct binary_profile *entry;
	struct functions *functions;
	struct debug_info *info;
	struct llvm_tree *tree;
	GHashTable *filled; /* the struct scope of each function that has been given its zeros */
	GHashTable *stems; /* a symbol's name up to its first dot -> how many have it */
	/* Bytes of code executed, by how well they are described. */
	double located;
	double unlocated;
	double no_first_line;
	double no_discriminators;
};

/* A line that is absent is one that clang will guess at. It must be told which ones never ran. */
static void fill_function(struct conversion *job, u64 address)
{
	const struct spans *pieces;
	const struct scope *function = debug_info_function(job->info, address, &pieces);
	struct location at;

	if (!function || !g_hash_table_add(job->filled, (gpointer)function))
		return;
	for (size_t i = 0; i < pieces->len; i++)
		for (address = pieces->entries[i].start; address < pieces->entries[i].end;
		     address = at.end)
			if (debug_info_locate(job->info, address, &at))
				llvm_tree_add_code(job->tree, &at, 0, 0);
}

static void add_code(struct conversion *job, u64 address, const struct location *at, u64 size,
		     u64 count)
{
	double weight = (double)size * count;
	const struct function *function;

	if (!at->scope) {
		function = functions_at(job->functions, address);
		job->unlocated += function && function->is_stub ? 0 : weight;
		return;
	}
	job->located += weight;
	job->no_first_line += at->scope->first_line ? 0 : weight;
	job->no_discriminators += at->lacks_discriminators ? weight : 0;
	fill_function(job, address);
	llvm_tree_add_code(job->tree, at, size, count);
}

/* False if there are none. */
static bool add_ranges(struct conversion *job)
{
	/* Where lengths vary, only its first byte is sure to belong to a range's last instruction. */
	unsigned int last_size = job->functions->machine == EM_AARCH64 ? A64_INSTRUCTION_SIZE : 1;
	g_autoptr(GArray) stretches = instruction_counts_of(job->entry, last_size);
	struct location at;

	for (guint i = 0; i < stretches->len; i++) {
		const struct instruction_count *stretch =
			&g_array_index(stretches, struct instruction_count, i);

		for (u64 address = stretch->start; address < stretch->end; address = at.end) {
			debug_info_locate(job->info, address, &at);
			add_code(job, address, &at, MIN(at.end, stretch->end) - address,
				 stretch->count);
		}
	}
	return stretches->len;
}

/* The size only scales the totals, and is as fair an average for x86-64 as it is exact for arm64. */
static void add_samples(struct conversion *job)
{
	struct location at;

	counts_for_each(sample, &job->entry->counts[COUNT_SAMPLES]) {
		debug_info_locate(job->info, sample->from, &at);
		add_code(job, sample->from, &at, A64_INSTRUCTION_SIZE, sample->count);
	}
}

static char *stem_of(const char *name)
{
	return g_strndup(name, strcspn(name, "."));
}

static GHashTable *count_stems(const struct functions *functions)
{
	GHashTable *stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t i = 0; i < functions->len; i++) {
		char *stem = stem_of(functions->entries[i].name);
		guint count = GPOINTER_TO_UINT(g_hash_table_lookup(stems, stem));

		g_hash_table_insert(stems, stem, GUINT_TO_POINTER(count + 1));
	}
	return stems;
}

/* Such as "f.specialized.2". Where a function has several bodies, only "f" is its entry. */
static bool is_clone(struct conversion *job, const struct scope *callee, u64 address)
{
	const struct function *symbol = functions_at(job->functions, address);
	g_autofree char *stem = NULL;

	if (!symbol || !strchr(symbol->name, '.') ||
	    llvm_tree_name(job->tree, symbol->name) == llvm_tree_name(job->tree, callee->name))
		return false;
	if (!job->stems)
		job->stems = count_stems(job->functions);
	stem = stem_of(symbol->name);
	return GPOINTER_TO_UINT(g_hash_table_lookup(job->stems, stem)) > 1;
}

/* Any branch to a function's entry is a call: that takes in tail calls. */
static void add_calls(struct conversion *job, enum count_kind kind)
{
	counts_for_each(branch, &job->entry->counts[kind]) {
		const struct scope *callee = NULL;
		const struct spans *pieces;
		struct location from;
		bool known;

		if (branch->to || kind != COUNT_INDIRECT)
			callee = debug_info_function(job->info, branch->to, &pieces);
		if (!callee || pieces->entries[0].start != branch->to ||
		    is_clone(job, callee, branch->to))
			continue;
		known = kind != COUNT_ENTRIES && debug_info_locate(job->info, branch->from, &from);
		llvm_tree_add_calls(job->tree, known ? &from : NULL, callee, branch->count);
	}
}

static int judge(const struct conversion *job)
{
	const char *path = job->entry->binary->path;
	double all = job->located + job->unlocated;

	if (!job->located)
		return fail(
			ENODATA,
			"%s: its debug information covers none of the code that ran; build with " ADVISED_FLAGS,
			path);
	if (job->unlocated > all * WARNING_SHARE)
		pr_warn("%s: %.0f%% of what ran has no line tables and is left out; build every file with " ADVISED_FLAGS,
			path, 100 * job->unlocated / all);
	if (job->no_first_line > all * WARNING_SHARE)
		pr_warn("%s: %.0f%% of what ran is in functions whose first line is not recorded, so clang will not match their counts; build with -fdebug-info-for-profiling",
			path, 100 * job->no_first_line / all);
	else if (job->no_discriminators > all * WARNING_SHARE)
		pr_warn("%s: %.0f%% of what ran has no discriminators, so branches within a line cannot be told apart; build with -fdebug-info-for-profiling",
			path, 100 * job->no_discriminators / all);
	return 0;
}

static int convert(struct conversion *job, FILE *out)
{
	g_autofree char *path = printable(job->entry->binary->path);
	g_autofree char *id = build_id_to_hex(&job->entry->binary->build_id);
	int err;

	job->tree = llvm_tree_new();
	job->filled = g_hash_table_new(NULL, NULL);
	if (!add_ranges(job))
		add_samples(job);
	add_calls(job, COUNT_DIRECT);
	add_calls(job, COUNT_INDIRECT);
	add_calls(job, COUNT_ENTRIES);
	err = judge(job);
	if (!err) {
		fprintf(out, "# %s, build ID %s\n", path, *id ? id : "none");
		llvm_tree_print(job->tree, out);
	}
	g_clear_pointer(&job->stems, g_hash_table_unref);
	g_hash_table_unref(job->filled);
	llvm_tree_free(job->tree);
	return err;
}

static int open_debug_info(struct conversion *job, struct images *images)
{
	const struct binary *binary = job->entry->binary;
	int err;

	if (job->functions->flow_sensitive || job->functions->pseudo_probes)
		return fail(
			ENOTSUP,
			"%s was built with %s: use --output llvm-unsymbolized, and give that to llvm-profgen",
			binary->path,
			job->functions->pseudo_probes ? "pseudo probes" :
							"flow-sensitive discriminators");
	err = debug_info_open(images, binary, &job->info);
	if (err == -ENODATA)
		pr_err("%s has no debug information: give --symdir the unstripped file or its debug file, or build with " ADVISED_FLAGS,
		       binary->path);
	return err;
}

int llvm_write(const struct binary_profile *entry, const struct export_options *options, FILE *out)
{
	struct conversion job = { .entry = entry };
	int err = functions_load(options->images, entry->binary, &job.functions);

	if (err)
		return fail(-err, "%s: an LLVM profile needs the binary that ran, and %s",
			    entry->binary->path,
			    err == -ESTALE ? "only another build was found" : "it was not found");
	err = open_debug_info(&job, options->images);
	if (!err)
		err = convert(&job, out);
	debug_info_close(job.info);
	functions_free(job.functions);
	return err;
}
