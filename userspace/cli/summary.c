// SPDX-License-Identifier: GPL-2.0
/* Says what its inputs hold, and what they lost. */
#include "cli/summary_print.h"

#include <stdio.h>

#include "cli/decode_options.h"
#include "profile/diagnose.h"
#include "profile/overlap.h"

#define DEFAULT_TOP 10

struct gathering {
	struct summary *summary;
	const char *path;
	struct profile *sum;
	/* Every other part that has each binary: chance decides which windows those are. */
	struct profile *half;
	GHashTable *due; /* the struct binary_profile of @sum whose next part goes into @half */
	struct overlap *overlap;
	bool verified;
	bool damaged;
};

static void add_half(struct gathering *gathering, const struct profile *profile)
{
	struct binary_profile *entry;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, profile->binaries);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&entry)) {
		struct binary_profile *sum = profile_binary(gathering->sum, entry->binary);

		if (!binary_profile_has_counts(entry))
			continue;
		if (g_hash_table_remove(gathering->due, sum))
			binary_profile_merge(profile_binary(gathering->half, entry->binary), entry,
					     1);
		else
			g_hash_table_add(gathering->due, sum);
	}
}

struct window_activity {
	struct histogram *histogram;
	const struct window *window;
};

static void add_activity(const struct window_activity *activity, u64 from, u64 until, u64 bytes)
{
	const struct window *window = activity->window;
	u64 offset = window->realtime - window->from;

	from = MAX(from, window->from);
	until = MAX(MIN(until, window->until), from + 1);
	histogram_add(activity->histogram, from + offset, until + offset, bytes);
}

static int add_chunk(void *context, const struct chunk *chunk)
{
	add_activity(context, chunk->from, chunk->until, chunk->size);
	return 0;
}

static int add_window(struct summary *summary, const struct capture *capture)
{
	struct window_activity activity = { &summary->activity, capture->window };
	struct totals counted_already = {};
	int err = 0;

	add_activity(&activity, capture->window->from, capture->window->until,
		     capture->samples ? capture->totals.value[TOTAL_TRACE_BYTES] : 0);
	for (size_t i = 0; !err && i < capture->nr_streams; i++)
		err = capture->read_stream(capture, i, add_chunk, &activity, &counted_already);
	return err;
}

static void add_threads(struct summary *summary, const GArray *threads)
{
	for (guint i = 0; i < threads->len; i++) {
		const struct thread *thread =
			&g_array_index(threads, struct thread_total, i).thread;

		if (thread->tid == TID_UNKNOWN)
			continue;
		summary->nr_threads++;
		summary->nr_known_threads += thread->pid != 0;
	}
}

static int add_part(void *context, const struct input_part *part)
{
	struct gathering *gathering = context;
	struct summary *summary = gathering->summary;
	bool is_window = part->capture && part->capture->window;

	overlap_note(gathering->overlap, part->profile, gathering->path);
	profile_merge(gathering->sum, part->profile, 1);
	add_half(gathering, part->profile);
	gathering->verified |= is_window || part->profile->verified;
	/* In perf.data it is the kernel that cuts blocks short. */
	gathering->damaged |= is_window && part->profile->totals.lost[LOSS_TRUNCATED];
	if (part->capture)
		add_threads(summary, part->threads);
	else
		summary->nr_profiles += !part->profile->totals.lost[LOSS_DAMAGED_PROFILES];
	return is_window ? add_window(summary, part->capture) : 0;
}

static int gather(struct gathering *gathering, char **paths, const struct load_options *options)
{
	struct summary *summary = gathering->summary;
	const u64 *lost = summary->totals.lost;

	for (; *paths; paths++) {
		int err;

		gathering->path = *paths;
		err = load_parts(*paths, options, add_part, gathering);
		summary->nr_inputs++;
		summary->nr_skipped += !!err;
		gathering->damaged |= err == -EBADMSG;
	}
	summary->totals = gathering->sum->totals;
	if (gathering->damaged || lost[LOSS_DAMAGED_RECORDS] || lost[LOSS_DAMAGED_WINDOWS] ||
	    lost[LOSS_DAMAGED_PROFILES])
		summary->checksums = CHECKSUMS_DAMAGED;
	else if (gathering->verified)
		summary->checksums = CHECKSUMS_OK;
	return summary->nr_skipped < summary->nr_inputs ? 0 : -EINVAL;
}

/* A branch list without its binaries has no instructions, and yet it is not empty. */
static bool holds_runs(const struct summary *summary)
{
	for (guint i = 0; i < summary->binaries->len; i++)
		if (g_array_index(summary->binaries, struct binary_summary, i).unexpanded.entries)
			return true;
	return false;
}

static int summarise(char **paths, const struct load_options *options, unsigned int top, bool json)
{
	struct summary summary = { .top = top };
	struct gathering gathering = {
		.summary = &summary,
		.sum = profile_new(),
		.half = profile_new(),
		.due = g_hash_table_new(NULL, NULL),
		.overlap = overlap_new(),
	};
	const u64 *value = summary.totals.value;
	int err = gather(&gathering, paths, options);

	overlap_finish(gathering.overlap);
	if (!err) {
		summary_rank(&summary, gathering.sum, gathering.half, options->images);
		summary.code_totals.ranges -=
			MIN(summary.code_totals.ranges, value[TOTAL_SPLIT_RANGES]);
		/* Those in the kernel, and in unknown code, are in no binary. */
		summary.code_totals.samples =
			MAX(summary.code_totals.samples, value[TOTAL_SAMPLES]);
		(json ? summary_print_json : summary_print_text)(&summary);
		fflush(stdout);
		if (!holds_runs(&summary))
			err = profile_require_content(gathering.sum,
						      paths[1] ? "the inputs" : paths[0]);
		g_array_unref(summary.binaries);
		g_array_unref(summary.functions);
	}
	histogram_clear(&summary.activity);
	g_hash_table_unref(gathering.due);
	profile_free(gathering.half);
	profile_free(gathering.sum);
	return err;
}

static int run_summary(const struct command *command, int argc, char **argv)
{
	gboolean json = false;
	int top = DEFAULT_TOP;
	const GOptionEntry options[] = {
		{ "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON, with every binary", NULL },
		{ "top", 0, 0, G_OPTION_ARG_INT, &top,
		  "Show the N hottest binaries and functions, or all for 0 (default: " G_STRINGIFY(
			  DEFAULT_TOP) ")",
		  "N" },
		{},
	};
	struct load_options load = {};
	int status;

	command_parse(command, argc, argv, 1, -1, options, decoding_options, NULL);
	if (top < 0)
		return command_misuse(command, "--top takes a number from 0, not %d", top);
	status = decoding_setup(command, &load);
	if (status)
		return status;
	status = exit_status(summarise(argv, &load, top ?: INT_MAX, json));
	images_free(load.images);
	return status;
}

COMMAND(summary, .name = "summary", .group = GROUP_ANALYSE, .arguments = "INPUT...",
	.summary = "Show what traces, profiles and reports hold, and what they lost",
	.run = run_summary);
