// SPDX-License-Identifier: GPL-2.0
#include "load/tally.h"

#include "symbols/live_code.h"

static struct binary_profile *entry_of(struct tally *tally, const struct binary *binary)
{
	if (tally->last_binary != binary) {
		tally->last_binary = binary;
		tally->last_entry = profile_get_binary(tally->profile, binary);
	}
	return tally->last_entry;
}

static void count_range(struct tally *tally, const struct flow_event *range)
{
	struct binary_profile *entry = entry_of(tally, range->binary);

	counts_add(&entry->counts[range->counts_as], range->from, range->to, range->count);
	entry->instructions += range->instructions * range->count;
}

/* A direct branch between the kernel and a module would give away how far apart they were. */
static bool leaves_live_code(const struct flow_event *branch)
{
	const struct live_code *live = branch->binary ? branch->binary->live : NULL;

	return live && branch->to - live->segment.address >= live->segment.size;
}

/* Each binary has counts of its own, so a branch between two binaries counts in both. */
static void count_branch(struct tally *tally, const struct flow_event *branch)
{
	bool stays = branch->target == branch->binary;
	u64 to = stays && !leaves_live_code(branch) ? branch->to : 0;

	if (branch->binary)
		counts_add(&entry_of(tally, branch->binary)->counts[branch->counts_as],
			   branch->from, to, branch->count);
	if (branch->target && !stays)
		counts_add(&entry_of(tally, branch->target)->counts[COUNT_ENTRIES], 0, branch->to,
			   branch->count);
}

static void take(struct flow_consumer *consumer, const struct flow_event *events, size_t nr_events)
{
	struct tally *tally = (struct tally *)consumer;

	for (const struct flow_event *event = events; event < events + nr_events; event++) {
		if (event->kind == FLOW_RANGE)
			count_range(tally, event);
		else if (event->counts_as != COUNT_NOTHING)
			count_branch(tally, event);
	}
}

static void reserve(struct flow_consumer *consumer, const struct binary *binary, size_t nr_blocks)
{
	static const enum count_kind kinds[] = { COUNT_NOT_TAKEN, COUNT_TAKEN, COUNT_DIRECT };
	struct tally *tally = (struct tally *)consumer;

	/* Most branches only ever go one way, so each table gets little more than half the blocks. */
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		counts_reserve(&entry_of(tally, binary)->counts[kinds[i]], nr_blocks * 2 / 3);
}

void tally_init(struct tally *tally)
{
	*tally = (struct tally){
		.consumer = { .take = take, .reserve = reserve },
		.profile = profile_new(),
		.threads = thread_totals_new(),
	};
}

void tally_clear(struct tally *tally)
{
	g_clear_pointer(&tally->profile, profile_free);
	g_clear_pointer(&tally->threads, g_hash_table_unref);
}

void tally_scale(struct tally *tally, double factor)
{
	struct thread_total *thread;
	GHashTableIter iter;

	profile_scale(tally->profile, factor);
	g_hash_table_iter_init(&iter, tally->threads);
	while (g_hash_table_iter_next(&iter, (void **)&thread, NULL))
		thread->instructions = scale_saturating(thread->instructions, factor);
}

void tally_merge(struct tally *tally, struct tally *other)
{
	/* One thread decodes most captures. Take over its profile instead of copying the counts. */
	if (!g_hash_table_size(tally->profile->binaries)) {
		struct profile *empty = tally->profile;

		tally->profile = other->profile;
		other->profile = empty;
	}
	profile_merge(tally->profile, other->profile, 1);
	thread_totals_merge(tally->threads, other->threads);
	tally_clear(other);
}
