// SPDX-License-Identifier: GPL-2.0
#include "export/llvm.h"

#include <elf.h>

#include "export/gcov.h"
#include "export/llvm_coverage.h"
#include "export/llvm_profgen.h"
#include "export/llvm_tree.h"
#include "profile/instruction_counts.h"
#include "profile/weighted_samples.h"
#include "symbols/functions.h"

static const char *const advised_flags[] = {
	[COMPILER_CLANG] = "-gline-tables-only -fdebug-info-for-profiling",
	[COMPILER_GCC] = "-g -fno-ipa-icf",
};

struct conversion {
	const struct binary_profile *entry;
	enum compiler compiler;
	struct functions *functions;
	struct debug_info *info;
	struct llvm_tree *tree;
	/* the struct scope of each function that add_zero_counts() has handled */
	GHashTable *zero_filled;
	GHashTable *stems; /* a symbol's name up to its first dot -> the number of such symbols */
	/* Bytes of code executed, by the quality of their debug information. */
	double located;
	double unlocated;
	double no_first_line;
	double no_discriminators;
};

/*
 * Gives every line of the function at @address a count, of 0 if the line never ran. clang
 * estimates the count of a line that is absent from the profile.
 */
static void add_zero_counts(struct conversion *conv, u64 address)
{
	const struct spans *pieces;
	const struct scope *function = debug_info_function(conv->info, address, &pieces);
	struct location at;

	if (!function || !g_hash_table_add(conv->zero_filled, (gpointer)function))
		return;
	for (size_t i = 0; i < pieces->len; i++)
		for (address = pieces->entries[i].start; address < pieces->entries[i].end;
		     address = at.end)
			if (debug_info_locate(conv->info, address, &at))
				llvm_tree_add_code(conv->tree, &at, 0, 0);
}

static void add_code(struct conversion *conv, u64 address, const struct location *at, u64 size,
		     u64 count)
{
	double weight = (double)size * count;

	/* Between two functions with debug information there may be many without. */
	for (u64 end = address + size, next; !at->scope && address < end; address = next) {
		const struct function *function = functions_at(conv->functions, address);

		next = MIN(end, function ? function->address + function->size :
					   functions_next(conv->functions, address));
		if (function ? !function_is_toolchain_code(function) : conv->functions->stripped)
			conv->unlocated += (double)(next - address) * count;
	}
	if (!at->scope)
		return;
	conv->located += weight;
	conv->no_first_line += at->scope->first_line ? 0 : weight;
	conv->no_discriminators += at->lacks_discriminators ? weight : 0;
	add_zero_counts(conv, address);
	llvm_tree_add_code(conv->tree, at, size, count);
}

/* Returns false if the binary has no ranges. */
static bool add_ranges(struct conversion *conv)
{
	/*
	 * If instructions vary in size, we can count only the first byte of a range's last
	 * instruction.
	 */
	unsigned int last_size = conv->functions->machine == EM_AARCH64 ? A64_INSTRUCTION_SIZE : 1;
	g_autoptr(GArray) spans = instruction_counts_of(conv->entry, last_size);
	struct location at;

	for (guint i = 0; i < spans->len; i++) {
		const struct instruction_count *span =
			&g_array_index(spans, struct instruction_count, i);

		for (u64 address = span->start; address < span->end; address = at.end) {
			debug_info_locate(conv->info, address, &at);
			add_code(conv, address, &at, MIN(at.end, span->end) - address, span->count);
		}
	}
	return spans->len;
}

/*
 * Counts each sample as a 4-byte instruction. That is exact for arm64, and a fair average for
 * x86-64. The size only scales the functions' totals.
 */
static void add_samples(struct conversion *conv)
{
	struct counts samples = weighted_samples(conv->entry);
	struct location at;

	counts_for_each(sample, &samples) {
		debug_info_locate(conv->info, sample->from, &at);
		add_code(conv, sample->from, &at, A64_INSTRUCTION_SIZE, sample->count);
	}
	counts_clear(&samples);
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

/*
 * Whether the symbol at @address is a compiler-made clone of @callee, such as
 * "f.specialized.2". If a function has several bodies, only calls to "f" count as entries.
 */
static bool is_clone(struct conversion *conv, const struct scope *callee, u64 address)
{
	const struct function *symbol = functions_at(conv->functions, address);
	g_autofree char *stem = NULL;

	if (!symbol || !strchr(symbol->name, '.') ||
	    llvm_tree_name(conv->tree, symbol->name) == llvm_tree_name(conv->tree, callee->name))
		return false;
	if (!conv->stems)
		conv->stems = count_stems(conv->functions);
	stem = stem_of(symbol->name);
	return GPOINTER_TO_UINT(g_hash_table_lookup(conv->stems, stem)) > 1;
}

/*
 * DWARF does not say which part of a function has the entry, and clang lists the cold part first.
 * But only that part has a symbol with the function's own name.
 */
static bool is_entry(struct conversion *conv, const struct scope *callee,
		     const struct spans *pieces, u64 address)
{
	size_t nr_candidates = functions_at(conv->functions, address) ? pieces->len : 1;

	for (size_t i = 0; i < nr_candidates; i++)
		if (pieces->entries[i].start == address)
			return !is_clone(conv, callee, address);
	return false;
}

/* Counts every branch to a function's entry as a call, so that tail calls are included. */
static void add_calls(struct conversion *conv, enum count_kind kind)
{
	counts_for_each(branch, &conv->entry->counts[kind]) {
		const struct scope *callee = NULL;
		const struct spans *pieces;
		struct location from;
		bool known;

		if (branch->to || kind != COUNT_INDIRECT)
			callee = debug_info_function(conv->info, branch->to, &pieces);
		if (!callee || !is_entry(conv, callee, pieces, branch->to))
			continue;
		known = kind != COUNT_ENTRIES && debug_info_locate(conv->info, branch->from, &from);
		llvm_tree_add_calls(conv->tree, known ? &from : NULL, callee, branch->count);
	}
}

/* Warns if much of the executed code has poor debug information, and fails if none has any. */
static int check_debug_info(const struct conversion *conv)
{
	const char *path = conv->entry->binary->path, *flags = advised_flags[conv->compiler];
	double all = conv->located + conv->unlocated;

	if (!all)
		return llvm_fail_without_own_code(path);
	if (!conv->located)
		return fail(
			ENODATA,
			"%s: its debug information covers none of the code that ran; build with %s",
			path, flags);
	if (conv->unlocated > all * WARNING_FRACTION)
		pr_warn("%s: %.0f%% of the executed code has no line tables and is omitted; build every file with %s",
			path, 100 * conv->unlocated / all, flags);
	if (conv->compiler == COMPILER_GCC)
		return 0;
	if (conv->no_first_line > all * WARNING_FRACTION)
		pr_warn("%s: %.0f%% of the executed code is in functions whose first line is not recorded, so clang will not match their counts; build with -fdebug-info-for-profiling",
			path, 100 * conv->no_first_line / all);
	else if (conv->no_discriminators > all * WARNING_FRACTION)
		pr_warn("%s: %.0f%% of the executed code has no discriminators, so branches within a line cannot be told apart; build with -fdebug-info-for-profiling",
			path, 100 * conv->no_discriminators / all);
	return 0;
}

static int convert(struct conversion *conv, FILE *out)
{
	g_autofree char *path = printable(conv->entry->binary->path);
	g_autofree char *id = build_id_to_hex(&conv->entry->binary->build_id);
	int err;

	conv->tree = llvm_tree_new(conv->compiler);
	conv->zero_filled = g_hash_table_new(NULL, NULL);
	if (!add_ranges(conv))
		add_samples(conv);
	add_calls(conv, COUNT_DIRECT);
	add_calls(conv, COUNT_INDIRECT);
	add_calls(conv, COUNT_ENTRIES);
	err = check_debug_info(conv);
	if (!err && conv->compiler == COMPILER_GCC) {
		gcov_print(conv->tree, out);
	} else if (!err) {
		fprintf(out, "# %s, build ID %s\n", path, *id ? id : "none");
		llvm_tree_print(conv->tree, out);
	}
	g_clear_pointer(&conv->stems, g_hash_table_unref);
	g_hash_table_unref(conv->zero_filled);
	llvm_tree_free(conv->tree);
	return err;
}

static int open_debug_info(struct conversion *conv, struct images *images)
{
	const struct binary *binary = conv->entry->binary;
	int err = debug_info_open(images, binary, &conv->info);

	if (err == -ENODATA)
		pr_err("%s has no debug information: pass the directory of the unstripped binary or its debug file with --symdir, or build with %s",
		       binary->path, advised_flags[conv->compiler]);
	return err;
}

static int write_for(enum compiler compiler, const struct binary_profile *entry,
		     const struct export_options *options, FILE *out)
{
	struct conversion conv = { .entry = entry, .compiler = compiler };
	int err = functions_load(options->images, entry->binary, &conv.functions);

	if (err)
		return fail(-err, "%s: %s profile needs the binary that ran, and %s",
			    entry->binary->path, compiler == COMPILER_GCC ? "a GCC" : "an LLVM",
			    err == -ESTALE ? "only another build was found" : "it was not found");
	if (options->contexts && !conv.functions->pseudo_probes)
		pr_warn("%s: its profile has no contexts, which need -fpseudo-probe-for-profiling",
			entry->binary->path);
	if (compiler == COMPILER_GCC &&
	    (conv.functions->pseudo_probes || conv.functions->flow_sensitive))
		err = fail(EINVAL, "%s was built by clang: use --output llvm", entry->binary->path);
	else if (conv.functions->pseudo_probes)
		err = llvm_profgen_write(entry, conv.functions, options->contexts, options, out);
	else if (conv.functions->flow_sensitive)
		err = llvm_profgen_write(entry, conv.functions, NULL, options, out);
	else
		err = open_debug_info(&conv, options->images) ?: convert(&conv, out);
	debug_info_close(conv.info);
	functions_free(conv.functions);
	return err;
}

int llvm_write(const struct binary_profile *entry, const struct export_options *options, FILE *out)
{
	return write_for(COMPILER_CLANG, entry, options, out);
}

int gcov_write(const struct binary_profile *entry, const struct export_options *options, FILE *out)
{
	return write_for(COMPILER_GCC, entry, options, out);
}
