// SPDX-License-Identifier: GPL-2.0
#include "export/text.h"

#include "profile/weighted_samples.h"

#include "profile/instruction_counts.h"

static struct counts ranges_of(const struct binary_profile *entry)
{
	struct counts ranges = {};

	for (int kind = 0; kind < NR_RANGE_KINDS; kind++)
		counts_merge(&ranges, &entry->counts[kind], 1);
	return ranges;
}

static struct counts branches_of(const struct binary_profile *entry,
				 const struct export_options *options)
{
	struct counts branches = {};

	counts_merge(&branches, &entry->counts[COUNT_DIRECT], 1);
	counts_for_each(branch, &entry->counts[COUNT_INDIRECT])
		counts_add(&branches, branch->from, options->like_simpleperf ? 0 : branch->to,
			   branch->count);
	return branches;
}

/* The next three functions print @counts and then free its entries. */

static void print_pairs(struct counts *counts, const char *before, const char *between,
			const char *before_count, const char *after, FILE *out)
{
	g_autofree struct count *sorted = counts_sorted(counts);

	for (size_t i = 0; i < counts->len; i++)
		fprintf(out, "%s%" PRIx64 "%s%" PRIx64 "%s%" PRIu64 "%s\n", before, sorted[i].from,
			between, sorted[i].to, before_count, sorted[i].count, after);
	counts_clear(counts);
}

static void print_section(struct counts *counts, const char *between, FILE *out)
{
	fprintf(out, "%zu\n", counts->len);
	print_pairs(counts, "", between, ":", "", out);
}

static void print_addresses(struct counts *counts, FILE *out)
{
	g_autofree struct count *sorted = counts_sorted(counts);

	fprintf(out, "%zu\n", counts->len);
	for (size_t i = 0; i < counts->len; i++)
		fprintf(out, "%" PRIx64 ":%" PRIu64 "\n", sorted[i].from, sorted[i].count);
	counts_clear(counts);
}

static void print_comments(const struct binary *binary, FILE *out)
{
	g_autofree char *id = build_id_to_padded_hex(&binary->build_id);
	g_autofree char *path = printable(binary->path);

	fprintf(out, "// build_id: 0x%s\n// %s\n", id, path);
}

static bool to_autofdo_address(const struct image *image, enum address_base base, u64 *address)
{
	const struct segment *segment = image_segment_at(image, *address);

	if (!segment)
		return false;
	*address -= base == BASE_FIRST_LOAD ? image->first_load_address :
					      segment->address - segment->offset;
	return true;
}

/*
 * Replaces link-time addresses with AutoFDO's. Drops an entry that starts outside the code. An
 * entry that ends outside the code is kept, with a target of 0, only if @branches is set.
 */
static void convert_addresses(struct counts *counts, const struct image *image,
			      enum address_base base, bool branches)
{
	struct counts converted = {};

	counts_for_each(entry, counts) {
		u64 from = entry->from, to = entry->to;

		if (!to_autofdo_address(image, base, &from))
			continue;
		if (to && to_autofdo_address(image, base, &to))
			counts_add(&converted, from, to, entry->count);
		else if (branches || !entry->to)
			counts_add(&converted, from, 0, entry->count);
	}
	counts_clear(counts);
	*counts = converted;
}

int autofdo_write(const struct binary_profile *entry, const struct export_options *options,
		  FILE *out)
{
	struct counts ranges, branches, addresses = {};
	const struct image *image;
	int err = images_find(options->images, entry->binary, &image);

	if (err)
		return fail(
			-err,
			"%s: AutoFDO output needs the binary to compute its addresses: pass the binary's directory with --symdir",
			entry->binary->path);
	ranges = ranges_of(entry);
	branches = branches_of(entry, options);
	addresses = weighted_samples(entry);
	convert_addresses(&ranges, image, options->address_base, false);
	convert_addresses(&addresses, image, options->address_base, false);
	convert_addresses(&branches, image, options->address_base, true);
	if (!ranges.len && !addresses.len) {
		counts_clear(&branches);
		return fail(ENODATA, "%s: none of the profile's addresses is in the code of %s",
			    entry->binary->path, image->path);
	}

	print_section(&ranges, "-", out);
	print_addresses(&addresses, out);
	print_section(&branches, "->", out);
	print_comments(entry->binary, out);
	fputc('\n', out);
	return 0;
}

int bolt_write(const struct binary_profile *entry, const struct export_options *options, FILE *out)
{
	struct counts ranges = ranges_of(entry), branches = branches_of(entry, options);

	if (!options->like_simpleperf) {
		/* BOLT learns that a branch was not taken only from a range that runs past it. */
		counts_for_each(range, &entry->counts[COUNT_NOT_TAKEN])
			counts_add(&ranges, range->to, range->to + A64_INSTRUCTION_SIZE,
				   range->count);
		/* Calls from other binaries give a library's functions their entry counts. */
		counts_merge(&branches, &entry->counts[COUNT_ENTRIES], 1);
	}
	print_pairs(&ranges, "F ", " ", " ", "", out);
	print_pairs(&branches, "B ", " ", " ", " 0", out);
	/* Write the comments only to imitate simpleperf, because BOLT rejects them as errors. */
	if (options->like_simpleperf)
		print_comments(entry->binary, out);
	return 0;
}

int unsymbolized_write(const struct binary_profile *entry, const struct export_options *options,
		       FILE *out)
{
	struct counts ranges = ranges_of(entry), branches = branches_of(entry, options);
	struct counts samples = weighted_samples(entry);

	counts_merge(&ranges, &samples, 1);
	counts_clear(&samples);
	/* llvm-profgen adds a branch from address 0 to the head count of the branch's target. */
	counts_merge(&branches, &entry->counts[COUNT_ENTRIES], 1);
	print_section(&ranges, "-", out);
	print_section(&branches, "->", out);
	return 0;
}
