// SPDX-License-Identifier: GPL-2.0
#include "analysis/summary.h"

#include "analysis/repeats.h"
#include "profile/diagnose.h"

/* The state of one call of summary_gather(). */
struct gathering {
	struct summary *summary;
	/* The set of the sum's struct binary_profile entries whose next part goes into their half. */
	GHashTable *next_in_half;
	bool verified; /* some part had a checksum */
	bool damaged;
};

/*
 * For a part that lists no windows, and so has no half of its own. Such parts alternate for each
 * binary separately, because most binaries run in only some of them.
 */
static void add_to_half(struct gathering *gathering, const struct profile *profile)
{
	struct binary_profile *entry;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, profile->binaries);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&entry)) {
		struct binary_profile *sum =
			profile_get_binary(gathering->summary->sum, entry->binary);

		if (!binary_profile_has_counts(entry))
			continue;
		if (g_hash_table_remove(gathering->next_in_half, sum))
			binary_profile_sum_execution(entry, &sum->half);
		else
			g_hash_table_add(gathering->next_in_half, sum);
	}
}

struct window_activity {
	struct histogram *histogram;
	const struct window *window;
};

/* Spreads @bytes over a span of boot time, clamped to the window and converted to real time. */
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

static int add_window_activity(struct summary *summary, const struct capture *capture)
{
	struct window_activity activity = { &summary->activity, capture->window };
	struct totals ignored = {}; /* the part's profile already includes these losses */
	int err = 0;

	add_activity(&activity, capture->window->from, capture->window->until,
		     capture->samples ? capture->totals.value[TOTAL_TRACE_BYTES] : 0);
	for (size_t i = 0; !err && i < capture->nr_streams; i++)
		err = capture->read_stream(capture, i, add_chunk, &activity, &ignored);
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

	profile_merge(summary->sum, part->profile, 1);
	if (!part->profile->windows)
		add_to_half(gathering, part->profile);
	gathering->verified |= is_window || part->profile->verified;
	/* A truncated window means a damaged file, but in perf.data the kernel truncates blocks. */
	gathering->damaged |= is_window && part->profile->totals.lost[LOSS_TRUNCATED];
	if (part->capture)
		add_threads(summary, part->threads);
	else
		summary->nr_profiles += !part->profile->totals.lost[LOSS_DAMAGED_PROFILES];
	return is_window ? add_window_activity(summary, part->capture) : 0;
}

static void forget_half(void *binary, void *entry, void *unused)
{
	counts_clear(&((struct binary_profile *)entry)->half);
}

static void load_inputs(struct gathering *gathering, GArray *inputs,
			const struct load_options *options)
{
	struct summary *summary = gathering->summary;
	struct repeats *repeats = repeats_new();

	repeats_sort_inputs(inputs);
	for (guint i = 0; i < inputs->len; i++) {
		int err = repeats_load(repeats, inputs_at(inputs, i), options, add_part, gathering);

		summary->nr_inputs++;
		summary->nr_skipped += !!err;
		gathering->damaged |= err == -EBADMSG;
	}
	/* Trace that is in both halves would make them agree. */
	if (repeats_remain(repeats))
		g_hash_table_foreach(summary->sum->binaries, forget_half, NULL);
	repeats_warn(repeats);
	repeats_free(repeats);
}

static enum checksum_verdict checksum_verdict(const struct gathering *gathering)
{
	const u64 *lost = gathering->summary->sum->totals.lost;

	if (gathering->damaged || lost[LOSS_DAMAGED_RECORDS] || lost[LOSS_DAMAGED_WINDOWS] ||
	    lost[LOSS_DAMAGED_PROFILES])
		return CHECKSUMS_DAMAGED;
	return gathering->verified ? CHECKSUMS_OK : CHECKSUMS_NONE;
}

static struct code_totals total_executed(const struct summary *summary)
{
	const GArray *binaries = summary->ranking.binaries;
	const u64 *value = summary->sum->totals.value;
	struct code_totals executed = {};

	for (guint i = 0; i < binaries->len; i++)
		code_totals_add(&executed,
				&g_array_index(binaries, struct binary_summary, i).executed);
	/* A range that ran from one binary into the next is stored as two. Count it once. */
	executed.ranges -= MIN(executed.ranges, value[TOTAL_SPLIT_RANGES]);
	/* Include the samples in the kernel and in unknown code, which belong to no binary. */
	executed.samples = MAX(executed.samples, value[TOTAL_SAMPLES]);
	return executed;
}

int summary_gather(struct summary *summary, GArray *inputs, const struct load_options *options,
		   unsigned int top)
{
	g_autoptr(GHashTable) next_in_half = g_hash_table_new(NULL, NULL);
	struct gathering gathering = { .summary = summary, .next_in_half = next_in_half };
	int err;

	*summary = (struct summary){ .sum = profile_new(), .top = top };
	load_inputs(&gathering, inputs, options);
	err = summary->nr_skipped < summary->nr_inputs ? 0 : -EINVAL;
	if (!err) {
		summary->checksums = checksum_verdict(&gathering);
		ranking_init(&summary->ranking, summary->sum, options->images, top);
		summary->executed = total_executed(summary);
	}
	return err;
}

int summary_require_content(const struct summary *summary, const char *name)
{
	const GArray *binaries = summary->ranking.binaries;

	/* A branch list whose binaries are missing has no instructions, but it is not empty. */
	for (guint i = 0; i < binaries->len; i++)
		if (g_array_index(binaries, struct binary_summary, i).unexpanded.entries)
			return 0;
	return profile_require_content(summary->sum, name);
}

void summary_clear(struct summary *summary)
{
	ranking_clear(&summary->ranking);
	histogram_clear(&summary->activity);
	g_clear_pointer(&summary->sum, profile_free);
}
