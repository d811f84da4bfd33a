// SPDX-License-Identifier: GPL-2.0
#include "analysis/repeats.h"

#include "input/report.h"

/* The time from a report's first unlisted window until the report was made. */
struct unlisted_span {
	u64 origin;
	u64 until;
};

struct repeats {
	/* What has been passed on, from all inputs. */
	GTree *windows;
	GHashTable *origins; /* of the parts that list no windows */
	/* The same, from the reports of the current device. */
	const char *device;
	GTree *device_windows;
	GArray *device_spans; /* struct unlisted_span */

	u64 nr_repeats;
	const char *first_repeater;
	const char *first_doubtful;
	u64 nr_straddling; /* parts that begin before the time of --since, and end after it */
	u64 nr_timeless;
};

/* The loading of one input. It adds to struct repeats only if it succeeds. */
struct loading {
	struct repeats *repeats;
	const struct weighted_input *input;
	u64 since;
	part_fn fn;
	void *context;
	bool skips_unlisted;
	bool has_unlisted;
	GTree *windows;
	GArray *origins;
};

static int by_device_and_age(const void *input_a, const void *input_b)
{
	const struct weighted_input *x = input_a, *y = input_b;
	const struct report_info *a = x->report, *b = y->report;

	/* The sort is stable, so the other inputs keep their order. */
	if (!a || !b)
		return !a - !b;
	return g_strcmp0(a->device, b->device)			 ?:
		       compare_u64(b->sequence, a->sequence)	 ?:
		       compare_u64(b->nr_windows, a->nr_windows) ?:
		       compare_u64(b->created, a->created)	 ?:
		       compare_u64(y->weight, x->weight)	 ?:
								   strcmp(x->path, y->path);
}

void repeats_sort_inputs(GArray *inputs)
{
	for (guint i = 0; i < inputs->len; i++) {
		struct weighted_input *input = &g_array_index(inputs, struct weighted_input, i);

		input->report = input->report ?: report_read_info(input->path);
	}
	g_array_sort(inputs, by_device_and_age);
}

struct repeats *repeats_new(void)
{
	struct repeats *repeats = g_new0(struct repeats, 1);

	repeats->origins = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	repeats->device_spans = g_array_new(false, false, sizeof(struct unlisted_span));
	return repeats;
}

void repeats_free(struct repeats *repeats)
{
	g_array_unref(repeats->device_spans);
	g_clear_pointer(&repeats->device_windows, g_tree_unref);
	g_hash_table_unref(repeats->origins);
	g_clear_pointer(&repeats->windows, g_tree_unref);
	g_free(repeats);
}

static bool is_too_old(const struct loading *loading, const struct totals *totals)
{
	if (!loading->since || (totals_have_time(totals) && totals->origin >= loading->since))
		return false;
	loading->repeats->nr_straddling += totals->last_window >= loading->since;
	loading->repeats->nr_timeless += !totals_have_time(totals);
	return true;
}

static bool is_known_repeat(const struct loading *loading, const struct profile *profile)
{
	if (!loading->input->report)
		return false;
	if (!profile->windows)
		return loading->skips_unlisted && totals_have_time(&profile->totals);
	return window_set_includes(loading->repeats->device_windows, profile->windows);
}

static int take_part(void *context, const struct input_part *part)
{
	const struct profile *profile = part->profile;
	const u64 *origin = &profile->totals.origin;
	struct loading *loading = context;
	struct repeats *repeats = loading->repeats;

	if (is_too_old(loading, &profile->totals) || is_known_repeat(loading, profile))
		return 0;
	if (window_set_count_common(repeats->windows, profile->windows) ||
	    g_hash_table_contains(repeats->origins, origin)) {
		repeats->nr_repeats++;
		repeats->first_repeater = repeats->first_repeater ?: loading->input->path;
	}
	window_set_merge(&loading->windows, profile->windows);
	if (*origin &&
	    window_set_size(profile->windows) < MAX(profile->totals.value[TOTAL_WINDOWS], 1))
		g_array_append_val(loading->origins, *origin);
	loading->has_unlisted |= !profile->windows && totals_have_time(&profile->totals);
	return loading->fn(loading->context, part);
}

static struct unlisted_span span_of(const struct report_info *report)
{
	/* A later release's report may have been made long after its unlisted windows. */
	return (struct unlisted_span){ report->unlisted_origin,
				       report->sequence ?
					       report->unlisted_origin :
					       MAX(report->created, report->last_window) };
}

/*
 * Two reports with one origin come from between the same two resets. If their origins differ but
 * their times overlap, a held trace may have been decoded late, and the reports cannot be compared.
 */
static void begin_report(struct loading *loading, const struct report_info *report)
{
	struct repeats *repeats = loading->repeats;
	struct unlisted_span new = span_of(report);

	if (report->device != repeats->device) {
		repeats->device = report->device;
		g_clear_pointer(&repeats->device_windows, g_tree_unref);
		g_array_set_size(repeats->device_spans, 0);
	}
	for (guint i = 0; new.origin &&i < repeats->device_spans->len; i++) {
		const struct unlisted_span *old =
			&g_array_index(repeats->device_spans, struct unlisted_span, i);

		if (old->origin == new.origin)
			loading->skips_unlisted = true;
		else if (old->origin <= new.until &&new.origin <= old->until)
			repeats->first_doubtful = repeats->first_doubtful ?: loading->input->path;
	}
}

static void commit(const struct loading *loading)
{
	const struct report_info *report = loading->input->report;
	struct repeats *repeats = loading->repeats;

	window_set_merge(&repeats->windows, loading->windows);
	for (guint i = 0; i < loading->origins->len; i++)
		g_hash_table_add(repeats->origins,
				 g_memdup2(&g_array_index(loading->origins, u64, i), sizeof(u64)));
	if (report)
		window_set_merge(&repeats->device_windows, loading->windows);
	if (report && loading->has_unlisted) {
		struct unlisted_span span = span_of(report);

		g_array_append_val(repeats->device_spans, span);
	}
}

int repeats_load(struct repeats *repeats, const struct weighted_input *input,
		 const struct load_options *options, part_fn fn, void *context)
{
	g_autoptr(GArray) origins = g_array_new(false, false, sizeof(u64));
	struct loading loading = {
		repeats, input, options->since, fn, context, .origins = origins
	};
	int err;

	if (input->report)
		begin_report(&loading, input->report);
	err = load_parts(input->path, options, take_part, &loading);
	if (!err)
		commit(&loading);
	g_clear_pointer(&loading.windows, g_tree_unref);
	return err;
}

bool repeats_remain(const struct repeats *repeats)
{
	return repeats->nr_repeats || repeats->first_doubtful;
}

void repeats_warn(const struct repeats *repeats)
{
	if (repeats->nr_repeats)
		pr_warn("%s repeats trace that is also in another input, so that trace counts twice (repeats seen: %" PRIu64
			"); repeats can be left out only among a device's reports, in one command",
			repeats->first_repeater, repeats->nr_repeats);
	else if (repeats->first_doubtful)
		pr_warn("%s is from an earlier release, and may repeat trace of its device's other reports, which then counts twice",
			repeats->first_doubtful);
	if (repeats->nr_straddling)
		pr_warn("--since has left out %" PRIu64
			" profiles that sum both older and newer windows; 'report --new' and 'upload' keep those apart",
			repeats->nr_straddling);
	if (repeats->nr_timeless)
		pr_warn("--since has left out %" PRIu64
			" profiles or files that do not say when they were recorded",
			repeats->nr_timeless);
}
