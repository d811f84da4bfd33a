// SPDX-License-Identifier: GPL-2.0
#include "store/fold.h"

#include "store/journal.h"
#include "store/profile_file.h"
#include "store/sent.h"

/*
 * Profiles are folded only within a class. Its number has a bit for each channel that has sent them,
 * and one for profiles that list no windows, which would make the list of their sum incomplete.
 */
#define CLASS_UNLISTED BIT(NR_CHANNELS)
#define NR_CLASSES (2 * CLASS_UNLISTED)

struct fold {
	struct profile *sum;
	GString *removals; /* steps of the journal */
	unsigned int nr_profiles;
};

static int list_final_profiles(const struct store *store, GPtrArray *names)
{
	g_autoptr(GArray) profiles = NULL;
	int err = store_list(store, OUTPUT_DIR, PROFILE_SUFFIX, &profiles);

	if (err)
		return err;
	store_for_each(file, profiles) {
		g_autofree char *stem = store_stem_of(file->name), *held = store_held_name(stem);

		if (!store_has(store, held))
			g_ptr_array_add(names, g_strdup(file->name));
	}
	return 0;
}

static void add_profile(struct fold *folds, GTree **sent, const char *name,
			const struct profile *profile)
{
	struct fold *fold = folds + (profile->windows ? 0 : CLASS_UNLISTED);

	for (int channel = 0; channel < NR_CHANNELS; channel++)
		fold += sent_includes(sent[channel], name, profile) << channel;
	if (!fold->nr_profiles++) {
		fold->sum = profile_new();
		fold->removals = g_string_new(NULL);
	}
	profile_merge(fold->sum, profile, 1);
	journal_remove(fold->removals, name);
}

static int commit_fold(const struct store *store, const struct fold *fold)
{
	g_autofree char *stem = store_new_stem(store, time(NULL), "folded");
	g_autofree char *output = store_profile_name(stem);
	g_autoptr(GString) steps = g_string_new(NULL);

	journal_rename(steps, STAGED_PROFILE, output);
	g_string_append_len(steps, fold->removals->str, (gssize)fold->removals->len);
	return profile_file_stage(store, fold->sum) ?: journal_lock_and_commit(store, steps);
}

int fold_profiles(const struct store *store, const struct load_options *options)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	struct fold folds[NR_CLASSES] = {};
	GTree *sent[NR_CHANNELS] = {};
	int err = list_final_profiles(store, names);

	if (err || names->len < 2)
		return err;
	for (int channel = 0; channel < NR_CHANNELS; channel++)
		err = err ?: sent_load(store, channel, &sent[channel]);
	for (guint i = 0; !err && i < names->len; i++) {
		struct profile *profile = profile_file_load(store, names->pdata[i], options);

		/* A profile with no windows came from another tool, and may hold more than we read. */
		if (profile && profile->totals.value[TOTAL_WINDOWS])
			add_profile(folds, sent, names->pdata[i], profile);
		profile_free(profile);
	}
	for (struct fold *fold = folds; fold < folds + NR_CLASSES; fold++) {
		if (!err && fold->nr_profiles > 1)
			err = commit_fold(store, fold);
		if (fold->nr_profiles)
			g_string_free(fold->removals, true);
		profile_free(fold->sum);
	}
	for (int channel = 0; channel < NR_CHANNELS; channel++)
		g_clear_pointer(&sent[channel], g_tree_unref);
	return err;
}

unsigned int fold_count_profiles(const struct store *store)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	return list_final_profiles(store, names) ? 0 : names->len;
}
