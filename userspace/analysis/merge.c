// SPDX-License-Identifier: GPL-2.0
#include "analysis/merge.h"

#include "input/input_list.h"
#include "profile/overlap.h"

struct merge {
	struct load_options options;
	struct exporter *exporter;
	struct overlap *overlap;
	GArray *skipped; /* struct weighted_input */
	const char *path; /* of the input that is being read */
	int export_err; /* unlike an input's error, it ends the whole merge */
};

static int add_part(void *context, const struct input_part *part)
{
	struct merge *merge = context;

	overlap_add(merge->overlap, part->profile, merge->path);
	merge->export_err = merge->exporter->add_part(merge->exporter, part->profile);
	return merge->export_err;
}

/* Returns only the exporter's errors. */
static int add_input(struct merge *merge, const struct weighted_input *input, bool is_only_input)
{
	struct exporter *exporter = merge->exporter;
	int read_err, err;

	merge->path = input->path;
	read_err = load_parts(input->path, &merge->options, add_part, merge);
	err = merge->export_err ?: exporter->calls ? exporter->calls->err : 0;
	err = err ?: exporter->end_input(exporter, read_err ? 0 : input->weight);
	if (err || !read_err)
		return err;
	inputs_add(merge->skipped, input->path, input->weight);
	if (!is_only_input)
		pr_warn("skipped %s", input->path);
	return 0;
}

int merge_inputs(const GArray *inputs, const struct load_options *options,
		 struct exporter *exporter, const char *replaced)
{
	g_autoptr(GArray) skipped = inputs_new();
	struct merge merge = {
		.options = *options,
		.exporter = exporter,
		.overlap = overlap_new(),
		.skipped = skipped,
	};
	int err = 0;

	merge.options.calls.consumer = exporter->calls;
	load_begin(&merge.options);
	for (guint i = 0; !err && i < inputs->len; i++)
		err = add_input(&merge, inputs_at(inputs, i), inputs->len == 1);
	err = load_end(&merge.options) ?: err;
	overlap_finish(merge.overlap);
	if (err)
		return err;

	if (skipped->len == inputs->len)
		return skipped->len > 1 ? fail(EINVAL, "none of the inputs can be read") : -EINVAL;
	if (replaced && inputs_check_overwrite(skipped, replaced))
		return -EINVAL;
	if (skipped->len)
		pr_warn("skipped %u of %u inputs", skipped->len, inputs->len);
	return 0;
}
