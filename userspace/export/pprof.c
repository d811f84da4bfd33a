// SPDX-License-Identifier: GPL-2.0
#include "export/pprof.h"

#include "export/pprof_builder.h"
#include "profile/instruction_counts.h"

enum value { VALUE_INSTRUCTIONS, VALUE_SAMPLES, NR_VALUES };

struct conversion {
	struct pprof *pprof;
	enum value first_value; /* the file has no column of instructions if there are none */
	GArray *frames;
	/* Of the binary in hand. */
	struct symbolizer *symbolizer;
	u64 mapping;
};

/* At the location whose frames were looked up last. */
static void add_value(struct conversion *job, u64 address, enum value kind, u64 value)
{
	u64 location = pprof_add_location(job->pprof, job->mapping, address, job->frames);
	u64 values[NR_VALUES] = {};

	values[kind] = value;
	pprof_add_sample(job->pprof, &location, 1, values + job->first_value);
}

/* One sample for each run of instructions that share a count and a line. */
static void add_instructions(struct conversion *job, const struct binary_profile *entry)
{
	g_autoptr(GArray) stretches = instruction_counts_of(entry, A64_INSTRUCTION_SIZE);
	u64 total = 0;

	for (guint i = 0; i < stretches->len; i++) {
		const struct instruction_count *stretch =
			&g_array_index(stretches, struct instruction_count, i);

		for (u64 address = stretch->start, end; address < stretch->end; address = end) {
			u64 executed;

			end = symbolize(job->symbolizer, address, job->frames);
			end = MIN(end, stretch->end);
			executed = mul_saturating((end - address - 1) / A64_INSTRUCTION_SIZE + 1,
						  stretch->count);
			add_value(job, address, VALUE_INSTRUCTIONS, executed);
			total = add_saturating(total, executed);
		}
	}
	if (total != entry->instructions)
		pr_warn("%s: its instructions are not all 4 bytes long, so pprof's counts are estimates",
			entry->binary->path);
}

static void add_binary(struct conversion *job, const struct binary_profile *entry,
		       struct images *images)
{
	g_autofree struct count *samples = counts_sorted(&entry->counts[COUNT_SAMPLES]);
	const struct image *image;

	images_find(images, entry->binary, &image);
	job->mapping = pprof_add_mapping(job->pprof, entry->binary, image);
	job->symbolizer = symbolizer_new(images, entry->binary);
	if (symbolizer_lacks_lines(job->symbolizer))
		pr_warn("%s has no debug information, so no lines and no inlined functions: give --symdir its debug file",
			entry->binary->path);
	add_instructions(job, entry);
	for (size_t i = 0; i < entry->counts[COUNT_SAMPLES].len; i++) {
		symbolize(job->symbolizer, samples[i].from, job->frames);
		add_value(job, samples[i].from, VALUE_SAMPLES, samples[i].count);
	}
	symbolizer_free(job->symbolizer);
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
	struct conversion job = { .frames = frames };
	bool traced = false, sampled = false;
	int err;

	for (guint i = 0; i < entries->len; i++) {
		const struct binary_profile *entry = entries->pdata[i];

		traced |= has_ranges(entry);
		sampled |= entry->counts[COUNT_SAMPLES].len > 0;
	}
	if (!traced && !sampled)
		return fail(ENODATA, "the profile holds neither instructions nor samples");

	job.pprof = pprof_new();
	job.first_value = traced ? VALUE_INSTRUCTIONS : VALUE_SAMPLES;
	if (traced)
		pprof_add_value_type(job.pprof, "instructions", "count");
	if (sampled)
		pprof_add_value_type(job.pprof, "samples", "count");
	g_ptr_array_sort(entries, busiest_first);
	for (guint i = 0; i < entries->len; i++)
		if (binary_profile_has_counts(entries->pdata[i]))
			add_binary(&job, entries->pdata[i], options->images);
	err = pprof_write(job.pprof, out);
	pprof_free(job.pprof);
	return err;
}
