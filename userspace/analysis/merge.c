// SPDX-License-Identifier: GPL-2.0
#include "analysis/merge.h"

#include "analysis/device_share.h"
#include "analysis/repeats.h"

struct merge {
	struct load_options options;
	struct exporter *exporter;
	struct repeats *repeats;
	struct device_shares *shares;
	GArray *skipped; /* struct weighted_input */
	double factor; /* for the input that is being read */
	int export_err; /* unlike an input's error, it ends the whole merge */
};

static int add_part(void *context, const struct input_part *part)
{
	struct merge *merge = context;
	struct profile *scaled = NULL;

	if (merge->factor < 1) {
		scaled = profile_new();
		profile_merge(scaled, part->profile, 1);
		profile_scale(scaled, merge->factor);
	}
	merge->export_err = merge->exporter->add_part(merge->exporter, scaled ?: part->profile);
	profile_free(scaled);
	return merge->export_err;
}

static void skip(struct merge *merge, const struct weighted_input *input, bool is_only_input)
{
	inputs_add(merge->skipped, input->path, input->weight);
	if (!is_only_input)
		pr_warn("skipped %s", input->path);
}

/* Returns only the exporter's errors. */
static int add_input(struct merge *merge, const struct weighted_input *input, bool is_only_input)
{
	struct exporter *exporter = merge->exporter;
	int read_err, err;

	merge->factor = device_shares_factor(merge->shares, input->report);
	read_err = repeats_load(merge->repeats, input, &merge->options, add_part, merge);
	err = merge->export_err ?: exporter->calls ? exporter->calls->err : 0;
	err = err ?: exporter->end_input(exporter, read_err ? 0 : input->weight);
	if (!err && read_err)
		skip(merge, input, is_only_input);
	return err;
}

static int add_weight(void *weight, const struct input_part *part)
{
	*(double *)weight += profile_weight(part->profile);
	return 0;
}

/* Reads every input a first time. One that cannot be read gets a weight of 0, and is not read again. */
static int weigh_devices(struct merge *merge, GArray *inputs, unsigned int max_share)
{
	struct repeats *repeats = repeats_new();
	struct load_options options = merge->options;

	options.calls = (struct call_options){};
	for (guint i = 0; i < inputs->len; i++) {
		struct weighted_input *input = &g_array_index(inputs, struct weighted_input, i);
		double weight = 0;

		if (repeats_load(repeats, input, &options, add_weight, &weight)) {
			skip(merge, input, inputs->len == 1);
			input->weight = 0;
		} else if (weight) {
			device_shares_add(merge->shares, input->report,
					  weight * (double)input->weight);
		}
	}
	repeats_free(repeats);
	return device_shares_limit(merge->shares, max_share);
}

static int check_skipped(const struct merge *merge, guint nr_inputs, const char *replaced)
{
	const GArray *skipped = merge->skipped;

	if (skipped->len == nr_inputs && !merge->exporter->allows_empty)
		return skipped->len > 1 ? fail(EINVAL, "none of the inputs can be read") : -EINVAL;
	if (replaced && inputs_check_overwrite(skipped, replaced))
		return -EINVAL;
	if (skipped->len)
		pr_warn("skipped %u of %u inputs", skipped->len, nr_inputs);
	return 0;
}

int merge_inputs(GArray *inputs, const struct load_options *options, struct exporter *exporter,
		 const char *replaced)
{
	g_autoptr(GArray) skipped = inputs_new();
	struct merge merge = {
		.options = *options,
		.exporter = exporter,
		.repeats = repeats_new(),
		.shares = device_shares_new(),
		.skipped = skipped,
	};
	int err = 0;

	repeats_sort_inputs(inputs);
	if (options->max_device_share)
		err = weigh_devices(&merge, inputs, options->max_device_share);
	merge.options.calls.consumer = exporter->calls;
	load_begin(&merge.options);
	for (guint i = 0; !err && i < inputs->len; i++)
		if (inputs_at(inputs, i)->weight)
			err = add_input(&merge, inputs_at(inputs, i), inputs->len == 1);
	err = load_end(&merge.options) ?: err;
	repeats_warn(merge.repeats);
	repeats_free(merge.repeats);
	device_shares_free(merge.shares);
	return err ?: check_skipped(&merge, inputs->len, replaced);
}
