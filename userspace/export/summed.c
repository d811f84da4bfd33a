// SPDX-License-Identifier: GPL-2.0
#include "export/summed.h"

#include "export/profile_files.h"
#include "profile/diagnose.h"

struct summed_exporter {
	struct exporter exporter; /* must be first */
	const struct format *format;
	const struct export_options *options;
	const char *path;
	struct profile *sum;
	struct profile *input; /* kept apart from @sum until all of the input has been read */
	bool has_sum;
};

static int add_part(struct exporter *exporter, const struct profile *part)
{
	struct summed_exporter *self = (struct summed_exporter *)exporter;

	profile_merge(self->input, part, 1);
	return 0;
}

static int end_input(struct exporter *exporter, u64 weight)
{
	struct summed_exporter *self = (struct summed_exporter *)exporter;

	/* There is often only one input. Take it over, and do not copy it. */
	if (weight == 1 && !self->has_sum) {
		profile_free(self->sum);
		self->sum = g_steal_pointer(&self->input);
	} else if (weight) {
		profile_merge(self->sum, self->input, weight);
	}
	self->has_sum |= weight;
	profile_free(self->input);
	self->input = profile_new();
	return 0;
}

/*
 * Adds up the builds of each path. The sum gets the build ID of the file that was found for the
 * path, or no build ID if none was found. Frees @profile.
 */
static struct profile *merge_builds(struct profile *profile, struct images *images)
{
	g_autoptr(GPtrArray) entries = profile_sorted(profile);
	struct profile *merged = profile_new();

	merged->totals = profile->totals;
	merged->windows = g_steal_pointer(&profile->windows);
	merged->stacks = g_steal_pointer(&profile->stacks);
	merged->contexts = g_steal_pointer(&profile->contexts);
	for (guint i = 0; i < entries->len; i++) {
		const struct binary_profile *entry = entries->pdata[i];
		struct binary binary = *entry->binary;
		const struct image *image;

		if (!binary.is_dump) {
			binary = (struct binary){ .path = binary.path, .type = binary.type };
			if (!images_find(images, entry->binary, &image))
				binary.build_id = image->build_id;
		}
		binary_profile_merge(profile_get_binary(merged, &binary), entry, 1);
	}
	profile_free(profile);
	return merged;
}

static bool is_saturated(const struct binary_profile *entry)
{
	for (int kind = 0; kind < NR_COUNT_KINDS; kind++)
		counts_for_each(count, &entry->counts[kind])
			if (count->count == UINT64_MAX)
				return true;
	atom_runs_for_each(run, entry->atom_runs)
		if (run->count == UINT64_MAX)
			return true;
	return false;
}

/* Warns of counts that the output will not show. Returns whether it will hold any atom runs. */
static bool warn_of_omissions(const struct format *format, const struct profile *profile)
{
	g_autoptr(GPtrArray) entries = profile_sorted(profile);
	bool keeps_atom_runs = false;

	for (guint i = 0; i < entries->len; i++) {
		const struct binary_profile *entry = entries->pdata[i];

		if (is_saturated(entry))
			pr_warn("%s: some counts stopped at 2^64-1; use smaller weights",
				entry->binary->path);
		if (entry->atom_runs && !format->keeps_atom_runs)
			pr_warn("%s: left out %" PRIu64
				" branches, which cannot be decoded without the binary",
				entry->binary->path, atom_runs_count_branches(entry->atom_runs));
		keeps_atom_runs |= entry->atom_runs && format->keeps_atom_runs;
	}
	return keeps_atom_runs;
}

static int write_sum(struct summed_exporter *self)
{
	const struct export_options *options = self->options;
	const struct format *format = self->format;
	int err = 0;

	if (options->merge_builds)
		self->sum = merge_builds(self->sum, options->images);
	if (self->exporter.allows_empty && !g_hash_table_size(self->sum->binaries))
		return export_empty(self->sum, format, options, self->path);
	if (options->from_contexts && format->write_stacks)
		return export_contexts(self->sum, format, options, self->path);
	if (!warn_of_omissions(format, self->sum) && !export_takes_stacks(self->sum, format))
		err = format->keeps_atom_runs ?
			      profile_require_content(self->sum, options->inputs_name) :
			      profile_require_counts(self->sum, options->inputs_name);
	return err ?: export_profile(self->sum, format, options, self->path);
}

static int finish(struct exporter *exporter, int err)
{
	struct summed_exporter *self = (struct summed_exporter *)exporter;

	err = err ?: write_sum(self);
	profile_free(self->input);
	profile_free(self->sum);
	g_free(self);
	return err;
}

int summed_exporter_open(const struct format *format, const struct export_options *options,
			 const char *path, struct exporter **exporter)
{
	struct summed_exporter *self = g_new(struct summed_exporter, 1);

	*self = (struct summed_exporter){
		.exporter = { .add_part = add_part, .end_input = end_input, .finish = finish },
		.format = format,
		.options = options,
		.path = path,
		.sum = profile_new(),
		.input = profile_new(),
	};
	*exporter = &self->exporter;
	return 0;
}
