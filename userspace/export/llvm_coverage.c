// SPDX-License-Identifier: GPL-2.0
#include "export/llvm_coverage.h"

#include "export/llvm_names.h"
#include "profile/weighted_samples.h"
#include "symbols/llvm_symbolizer.h"
#include "util/cursor.h"

#define SECTION_NAME_TABLE 2

struct coverage {
	const struct functions *functions;
	GHashTable *names; /* of the functions in the profile; see llvm_plain_name() */
	struct llvm_symbolizer *symbolizer; /* may be NULL */
	bool found;
	/* Bytes of code executed. */
	double all;
	double missing;
	double missing_static;
};

/* The file starts with a magic number, a version, and a table of sections. */
static struct cursor find_name_table(GBytes *profile)
{
	struct cursor file = { g_bytes_get_data(profile, NULL), g_bytes_get_size(profile), false };
	struct cursor header = file;

	cursor_leb128(&header, false);
	cursor_leb128(&header, false);
	for (u64 left = cursor_u64(&header); left-- && !header.overrun;) {
		struct cursor section = cursor_take(&header, 4 * sizeof(u64));

		if (cursor_u64(&section) != SECTION_NAME_TABLE)
			continue;
		/* Skip the flags. By default, llvm-profgen neither compresses nor hashes the names. */
		cursor_u64(&section);
		cursor_take(&file, cursor_u64(&section));
		return cursor_take(&file, cursor_u64(&section));
	}
	return (struct cursor){};
}

static void read_names(GBytes *profile, GHashTable *names)
{
	struct cursor table = find_name_table(profile);

	for (u64 left = cursor_leb128(&table, false); left-- && !table.overrun;)
		g_hash_table_add(names, llvm_plain_name(cursor_string(&table)));
}

static void look_up_innermost(void *context, u64 address, const GArray *frames)
{
	struct coverage *coverage = context;
	g_autofree char *name = NULL;

	if (!frames->len)
		return;
	name = llvm_plain_name(g_array_index(frames, struct llvm_frame, frames->len - 1).name);
	coverage->found = g_hash_table_contains(coverage->names, name);
}

/*
 * The symbol may be an alias, as that of a C++ constructor is. And if only inlined code has run in a
 * function, the profile may name only what was inlined.
 */
static bool has_innermost_function(struct coverage *coverage, u64 address)
{
	coverage->found = false;
	if (coverage->symbolizer)
		llvm_symbolizer_ask(coverage->symbolizer, address, address + 1, 1,
				    look_up_innermost, coverage);
	return coverage->found;
}

static void add_ranges(struct coverage *coverage, const struct counts *ranges)
{
	counts_for_each(range, ranges) {
		const struct function *function = functions_at(coverage->functions, range->from);
		double weight = ((double)(range->to - range->from) + sizeof(u32)) * range->count;
		g_autofree char *name = function ? llvm_plain_name(function->name) : NULL;

		if (!function || function_is_toolchain_code(function))
			continue;
		coverage->all += weight;
		if (g_hash_table_contains(coverage->names, name) ||
		    has_innermost_function(coverage, range->from))
			continue;
		coverage->missing += weight;
		coverage->missing_static += strchr(name, '.') ? weight : 0;
	}
}

static const char *advice(const struct coverage *coverage)
{
	/* With line tables alone, DWARF lacks the unique names by which the probes are looked up. */
	if (coverage->missing_static > coverage->missing / 2)
		return "static functions need -g in place of -gline-tables-only";
	if (coverage->functions->pseudo_probes)
		return "build every file with -g -fpseudo-probe-for-profiling";
	return "unless that code is assembly, build every file with -gline-tables-only -fdebug-info-for-profiling";
}

int llvm_fail_without_own_code(const char *path)
{
	return fail(
		ENODATA,
		"%s: the input has only PLT stubs, start-up code or code with no symbol from this binary; collect for longer",
		path);
}

int llvm_check_coverage(GBytes *profile, const struct binary_profile *entry,
			const struct functions *functions, const struct elf_file *debug)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct coverage coverage = { .functions = functions, .names = names };
	struct counts samples = weighted_samples(entry);

	read_names(profile, names);
	coverage.symbolizer = llvm_symbolizer_start(debug->fd, NULL, NULL);
	for (int kind = 0; kind < NR_RANGE_KINDS; kind++)
		add_ranges(&coverage, &entry->counts[kind]);
	add_ranges(&coverage, &samples);
	counts_clear(&samples);
	if (coverage.symbolizer)
		llvm_symbolizer_stop(coverage.symbolizer);
	if (!coverage.all)
		return llvm_fail_without_own_code(entry->binary->path);
	if (coverage.missing == coverage.all)
		return fail(ENODATA, "%s: none of the code that ran has reached the profile; %s",
			    entry->binary->path, advice(&coverage));
	if (coverage.missing > coverage.all * WARNING_FRACTION)
		pr_warn("%s: %.0f%% of the executed code has not reached the profile; %s",
			entry->binary->path, 100 * coverage.missing / coverage.all,
			advice(&coverage));
	return 0;
}
