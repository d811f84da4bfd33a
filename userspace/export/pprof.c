// SPDX-License-Identifier: GPL-2.0
#include "export/pprof.h"

#include "export/pprof_builder.h"
#include "profile/a64.h"
#include "profile/instruction_counts.h"
#include "profile/weighted_samples.h"

enum value { VALUE_INSTRUCTIONS, VALUE_SAMPLES, NR_VALUES };

struct conversion {
	struct pprof *pprof;
	enum value first_value; /* VALUE_SAMPLES if the file has no column of instructions */
	bool counts_calls; /* as samples; see add_calls() */
	GArray *frames;
	/* These belong to the binary that is being converted. */
	struct symbolizer *symbolizer;
	u64 mapping;
};

/* Adds a sample at @address, whose frames the caller has put in @conv->frames. */
static void add_value(struct conversion *conv, u64 address, enum value kind, u64 value)
{
	u64 location = pprof_add_location(conv->pprof, conv->mapping, address, conv->frames);
	u64 values[NR_VALUES] = {};

	values[kind] = value;
	pprof_add_sample(conv->pprof, &location, 1, values + conv->first_value);
}

/* Adds one pprof sample for each sequence of instructions with the same count and line. */
static void add_instructions(struct conversion *conv, const struct binary_profile *entry)
{
	g_autoptr(GArray) spans = instruction_counts_of(entry, A64_INSTRUCTION_SIZE);
	u64 total = 0;

	for (guint i = 0; i < spans->len; i++) {
		const struct instruction_count *span =
			&g_array_index(spans, struct instruction_count, i);

		for (u64 address = span->start, end; address < span->end; address = end) {
			u64 executed;

			end = symbolize(conv->symbolizer, address, conv->frames);
			end = MIN(end, span->end);
			executed = mul_saturating((end - address - 1) / A64_INSTRUCTION_SIZE + 1,
						  span->count);
			add_value(conv, address, VALUE_INSTRUCTIONS, executed);
			total = add_saturating(total, executed);
		}
	}
	if (total != entry->instructions)
		pr_warn("%s: its instructions are not all 4 bytes long, so pprof's counts are estimates",
			entry->binary->path);
}

/*
 * Go's -pgo reads only the column of samples, and only to weigh each pair of a caller and a callee.
 * So for a Go program, each call counts as a sample at the callee's entry.
 */
static void add_calls(struct conversion *conv, const struct counts *branches,
		      const struct image *image)
{
	g_autofree struct count *sorted = counts_sorted(branches);

	for (const struct count *call = sorted; call < sorted + branches->len; call++) {
		u64 values[NR_VALUES] = { [VALUE_SAMPLES] = call->count };
		u64 stack[] = { call->to, call->from };

		if (!call->to || a64_flow_kind(image_a64_word(image, call->from)) != FLOW_CALL)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(stack); i++) {
			symbolize(conv->symbolizer, stack[i], conv->frames);
			stack[i] = pprof_add_location(conv->pprof, conv->mapping, stack[i],
						      conv->frames);
		}
		pprof_add_sample(conv->pprof, stack, ARRAY_SIZE(stack), values);
	}
}

static void add_binary(struct conversion *conv, const struct binary_profile *entry,
		       struct images *images)
{
	struct counts weighted = weighted_samples(entry);
	g_autofree struct count *samples = counts_sorted(&weighted);
	const struct image *image;

	images_find(images, entry->binary, &image);
	conv->mapping = pprof_add_mapping(conv->pprof, entry->binary, image);
	conv->symbolizer = symbolizer_new(images, entry->binary);
	if (symbolizer_lacks_lines(conv->symbolizer))
		pr_warn("%s has no debug information, so the output lacks its lines and inlined functions: pass the directory of its debug file with --symdir",
			entry->binary->path);
	add_instructions(conv, entry);
	for (int kind = COUNT_DIRECT; conv->counts_calls && image && kind <= COUNT_INDIRECT; kind++)
		add_calls(conv, &entry->counts[kind], image);
	for (size_t i = 0; i < weighted.len; i++) {
		symbolize(conv->symbolizer, samples[i].from, conv->frames);
		add_value(conv, samples[i].from, VALUE_SAMPLES, samples[i].count);
	}
	counts_clear(&weighted);
	symbolizer_free(conv->symbolizer);
}

static bool has_ranges(const struct binary_profile *entry)
{
	for (int kind = 0; kind < NR_RANGE_KINDS; kind++)
		if (entry->counts[kind].len)
			return true;
	return false;
}

static int busiest_first(gconstpointer a, gconstpointer b)
{
	return compare_u64((*(struct binary_profile *const *)b)->instructions,
			   (*(struct binary_profile *const *)a)->instructions);
}

int pprof_export(const struct profile *profile, const struct export_options *options, FILE *out)
{
	g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
	g_autoptr(GPtrArray) entries = profile_sorted(profile);
	struct conversion conv = { .frames = frames };
	bool traced = false, sampled = false;
	int err;

	for (guint i = 0; i < entries->len; i++) {
		const struct binary_profile *entry = entries->pdata[i];
		const struct image *image;

		if (has_ranges(entry) && !images_find(options->images, entry->binary, &image))
			conv.counts_calls |= image->is_go;
		traced |= has_ranges(entry);
		sampled |= entry->counts[COUNT_SAMPLES].len > 0;
	}
	if (!traced && !sampled)
		return fail(ENODATA, "the profile holds neither instructions nor samples");

	conv.counts_calls &= !sampled;
	conv.pprof = pprof_new();
	conv.first_value = traced ? VALUE_INSTRUCTIONS : VALUE_SAMPLES;
	if (traced)
		pprof_add_value_type(conv.pprof, "instructions", "count");
	if (sampled || conv.counts_calls)
		pprof_add_value_type(conv.pprof, "samples", "count");
	g_ptr_array_sort(entries, busiest_first);
	for (guint i = 0; i < entries->len; i++)
		if (binary_profile_has_counts(entries->pdata[i]))
			add_binary(&conv, entries->pdata[i], options->images);
	err = pprof_write(conv.pprof, out);
	pprof_free(conv.pprof);
	return err;
}
