// SPDX-License-Identifier: GPL-2.0
#include "profile/profile.h"

const char *count_kind_name(enum count_kind kind)
{
	static const char *const names[NR_COUNT_KINDS] = {
		[COUNT_TAKEN] = "taken",       [COUNT_NOT_TAKEN] = "not_taken",
		[COUNT_CUT] = "cut",	       [COUNT_DIRECT] = "direct",
		[COUNT_INDIRECT] = "indirect", [COUNT_ENTRIES] = "entry",
		[COUNT_SAMPLES] = "sample",    [COUNT_SAMPLES_WITH_PERIOD] = "sample_with_period",
		[COUNT_PERIODS] = "period",
	};

	return names[kind];
}

static void binary_profile_free(void *data)
{
	struct binary_profile *entry = data;

	for (int kind = 0; kind < NR_COUNT_KINDS; kind++)
		counts_clear(&entry->counts[kind]);
	counts_clear(&entry->half);
	g_clear_pointer(&entry->atom_runs, g_tree_unref);
	binary_free(entry->binary);
	g_free(entry);
}

struct profile *profile_new(void)
{
	struct profile *profile = g_new0(struct profile, 1);

	profile->binaries =
		g_hash_table_new_full(binary_hash, binary_equal, NULL, binary_profile_free);
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	g_clear_pointer(&profile->windows, g_tree_unref);
	stacks_free(profile->stacks);
	stacks_free(profile->contexts);
	g_hash_table_unref(profile->binaries);
	g_free(profile);
}

struct binary_profile *profile_get_binary(struct profile *profile, const struct binary *binary)
{
	struct binary_profile *entry = g_hash_table_lookup(profile->binaries, binary);

	if (!entry) {
		entry = g_new0(struct binary_profile, 1);
		entry->binary = binary_copy(binary);
		g_hash_table_insert(profile->binaries, entry->binary, entry);
	} else if (strcmp(binary->path, entry->binary->path) < 0) {
		/*
		 * One build has two paths. Keep the path that sorts first, so that the result
		 * does not depend on the order of the inputs.
		 */
		g_free(entry->binary->path);
		entry->binary->path = g_strdup(binary->path);
	}
	entry->binary->live = entry->binary->live ?: binary->live;
	/* Inputs may disagree on the type, and only the kernel's can store a run's load address. */
	if (binary->type == BINARY_KERNEL)
		entry->binary->type = BINARY_KERNEL;
	/* Android's branch lists pad their build IDs, so the shorter size is the true one. */
	entry->binary->build_id.size = MIN(entry->binary->build_id.size, binary->build_id.size);
	return entry;
}

bool binary_profile_has_counts(const struct binary_profile *entry)
{
	for (int kind = 0; kind < NR_COUNT_KINDS; kind++)
		if (entry->counts[kind].len)
			return true;
	return false;
}

void binary_profile_sum_execution(const struct binary_profile *entry, struct counts *sum)
{
	for (int kind = 0; kind < NR_RANGE_KINDS; kind++)
		counts_merge(sum, &entry->counts[kind], 1);
	counts_merge(sum, &entry->counts[COUNT_SAMPLES], 1);
}

void binary_profile_merge(struct binary_profile *entry, const struct binary_profile *other,
			  u64 weight)
{
	entry->instructions =
		add_saturating(entry->instructions, mul_saturating(other->instructions, weight));
	for (int kind = 0; kind < NR_COUNT_KINDS; kind++)
		counts_merge(&entry->counts[kind], &other->counts[kind], weight);
	counts_merge(&entry->half, &other->half, weight);
	atom_runs_merge(&entry->atom_runs, other->atom_runs, weight);
}

void profile_merge(struct profile *profile, const struct profile *other, u64 weight)
{
	struct binary_profile *from;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, other->binaries);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&from))
		binary_profile_merge(profile_get_binary(profile, from->binary), from, weight);
	stacks_merge(&profile->stacks, other->stacks, weight);
	stacks_merge(&profile->contexts, other->contexts, weight);
	window_set_merge(&profile->windows, other->windows);
	totals_merge(&profile->totals, &other->totals);
}

static void scale_binary(void *binary, void *value, void *factor_pointer)
{
	double factor = *(double *)factor_pointer;
	struct binary_profile *entry = value;

	entry->instructions = scale_saturating(entry->instructions, factor);
	for (int kind = 0; kind < NR_COUNT_KINDS; kind++)
		counts_scale(&entry->counts[kind], factor);
	counts_scale(&entry->half, factor);
	atom_runs_for_each(run, entry->atom_runs)
		((struct atom_run *)run)->count = scale_saturating(run->count, factor);
}

void profile_scale(struct profile *profile, double factor)
{
	g_hash_table_foreach(profile->binaries, scale_binary, &factor);
	stacks_scale(profile->stacks, factor);
	stacks_scale(profile->contexts, factor);
}

static int by_path(const void *entry_a, const void *entry_b)
{
	const struct binary *a = (*(struct binary_profile *const *)entry_a)->binary;
	const struct binary *b = (*(struct binary_profile *const *)entry_b)->binary;
	int order = strcmp(a->path, b->path);

	order = order ?: memcmp(a->build_id.bytes, b->build_id.bytes, BUILD_ID_SIZE);
	order = order ?: compare_u64(a->mtime, b->mtime);
	order = order ?: compare_u64(a->size, b->size);
	return order ?: compare_u64(a->dump_address, b->dump_address);
}

GPtrArray *profile_sorted(const struct profile *profile)
{
	GPtrArray *sorted = g_ptr_array_new();
	GHashTableIter iter;
	void *entry;

	g_hash_table_iter_init(&iter, profile->binaries);
	while (g_hash_table_iter_next(&iter, NULL, &entry))
		g_ptr_array_add(sorted, entry);
	g_ptr_array_sort(sorted, by_path);
	return sorted;
}

void profile_keep_fuller(struct profile *profile, const struct profile *earlier)
{
	g_autoptr(GPtrArray) entries = profile_sorted(earlier);

	for (guint i = 0; i < entries->len; i++) {
		struct binary_profile *old = entries->pdata[i];
		struct binary_profile *new = profile_get_binary(profile, old->binary);

		if (old->instructions <= new->instructions &&
		    old->counts[COUNT_SAMPLES].len <= new->counts[COUNT_SAMPLES].len)
			continue;
		new->instructions = old->instructions;
		for (enum count_kind kind = 0; kind < NR_COUNT_KINDS; kind++) {
			counts_clear(&new->counts[kind]);
			counts_merge(&new->counts[kind], &old->counts[kind], 1);
		}
		counts_clear(&new->half);
		counts_merge(&new->half, &old->half, 1);
	}
	if (stacks_instructions(earlier->contexts) > stacks_instructions(profile->contexts)) {
		g_clear_pointer(&profile->contexts, stacks_free);
		stacks_merge(&profile->contexts, earlier->contexts, 1);
	}
	if (totals_recoverable_losses(&earlier->totals) <
	    totals_recoverable_losses(&profile->totals))
		profile->totals = earlier->totals;
	window_set_merge(&profile->windows, earlier->windows);
}

static gboolean shares_path(void *key, void *entry, void *wanted)
{
	const struct binary *other = key, *binary = wanted;

	return !strcmp(other->path, binary->path) && !binary_equal(other, binary);
}

char *profile_tell_apart(const struct profile *profile, const struct binary *binary)
{
	g_autofree char *id = build_id_to_hex(&binary->build_id), *date = NULL;
	g_autoptr(GDateTime) mtime = NULL;

	if (binary->is_dump || !g_hash_table_find(profile->binaries, shares_path, (void *)binary))
		return g_strdup("");
	if (*id)
		return g_strdup_printf(" [build %s]", id);
	mtime = g_date_time_new_from_unix_utc((s64)(binary->mtime / NSEC_PER_SEC));
	date = g_date_time_format(mtime, "%F %T");
	return g_strdup_printf(" [no build ID; %" PRIu64 " bytes, modified %s.%09llu UTC]",
			       binary->size, date, binary->mtime % NSEC_PER_SEC);
}
