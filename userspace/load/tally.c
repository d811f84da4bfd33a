// SPDX-License-Identifier: GPL-2.0
#include "load/tally.h"

static guint thread_hash(gconstpointer data)
{
	return ((const struct thread *)data)->tid;
}

static gboolean thread_equal(gconstpointer first, gconstpointer second)
{
	const struct thread *a = first, *b = second;

	return a->tid == b->tid && a->pid == b->pid && !strcmp(a->comm, b->comm);
}

void tally_init(struct tally *tally, const struct load_options *options,
		const struct capture *capture, struct codes *codes)
{
	*tally = (struct tally){
		.options = options,
		.capture = capture,
		.codes = codes,
		.profile = profile_new(),
		.threads = g_hash_table_new_full(thread_hash, thread_equal, g_free, NULL),
	};
}

void tally_clear(struct tally *tally)
{
	g_clear_pointer(&tally->profile, profile_free);
	g_clear_pointer(&tally->threads, g_hash_table_unref);
}

u64 *tally_thread(struct tally *tally, const struct thread *thread)
{
	struct thread_total *total = g_hash_table_lookup(tally->threads, thread);

	if (!total) {
		total = g_new0(struct thread_total, 1);
		total->thread = *thread;
		g_hash_table_add(tally->threads, total);
	}
	return &total->instructions;
}

void tally_merge(struct tally *tally, struct tally *other)
{
	struct thread_total *total;
	GHashTableIter iter;

	/* Most captures have one share, which is then not copied. */
	if (!g_hash_table_size(tally->profile->binaries)) {
		struct profile *empty = tally->profile;

		tally->profile = other->profile;
		other->profile = empty;
	}
	profile_merge(tally->profile, other->profile, 1);
	g_hash_table_iter_init(&iter, other->threads);
	while (g_hash_table_iter_next(&iter, (void **)&total, NULL))
		*tally_thread(tally, &total->thread) += total->instructions;
	tally_clear(other);
}

void tally_unplaced(struct tally *tally, const struct view *view, const struct region *region)
{
	if (region)
		tally_loss(tally, region->kind == REGION_NAMELESS ? LOSS_NAMELESS : LOSS_AMBIGUOUS);
	else
		tally_loss(tally, view ? LOSS_UNMAPPED : LOSS_UNKNOWN_THREAD);
}

void tally_unreadable(struct tally *tally, int err)
{
	if (err)
		tally_loss(tally, err == -ESTALE ? LOSS_MISMATCHED_BINARY : LOSS_MISSING_BINARY);
	else
		tally_loss(tally, LOSS_INCONSISTENT);
}

static struct binary_profile *entry_of(struct tally *tally, const struct code *code)
{
	if (tally->last_binary != code->binary) {
		tally->last_binary = code->binary;
		tally->last_entry = profile_binary(tally->profile, code->binary);
	}
	return tally->last_entry;
}

static void add(struct tally *tally, const struct code *code, enum count_kind kind, u64 from,
		u64 to, u64 count)
{
	if (count && !code->excluded)
		counts_add(&entry_of(tally, code)->counts[kind], from, to, count);
}

void tally_expect(struct tally *tally, const struct code *code, size_t nr_blocks)
{
	static const enum count_kind kinds[] = { COUNT_NOT_TAKEN, COUNT_TAKEN, COUNT_DIRECT };

	/* Most branches only ever go one way, and each way is about as likely. */
	for (size_t i = 0; !code->excluded && i < ARRAY_SIZE(kinds); i++)
		counts_reserve(&entry_of(tally, code)->counts[kinds[i]], nr_blocks * 2 / 3);
}

void tally_range(struct tally *tally, const struct code *code, enum count_kind kind, u64 first,
		 u64 last, u64 instructions, u64 count)
{
	add(tally, code, kind, code->address + first, code->address + last, count);
	if (code->excluded)
		tally->profile->totals.value[TOTAL_EXCLUDED_INSTRUCTIONS] += instructions * count;
	else if (count)
		entry_of(tally, code)->instructions += instructions * count;
}

void tally_direct(struct tally *tally, const struct code *code, u64 from, u64 to, u64 count)
{
	add(tally, code, COUNT_DIRECT, code->address + from, code->address + to, count);
}

void tally_indirect(struct tally *tally, const struct code *code, u64 from,
		    const struct code *target, u64 to, u64 count)
{
	bool stays = target && target->binary == code->binary;

	add(tally, code, COUNT_INDIRECT, code->address + from, stays ? target->address + to : 0,
	    count);
	if (target && !stays)
		add(tally, target, COUNT_ENTRIES, 0, target->address + to, count);
}
