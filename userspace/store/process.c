// SPDX-License-Identifier: GPL-2.0
#include "store/process.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "export/branch_list.h"
#include "profile/diagnose.h"
#include "store/journal.h"
#include "util/machine.h"

/* Shared with the child that decodes. */
struct batch {
	const struct store *store;
	const struct load_options *options;
	const GArray *traces;
	bool retry; /* they are held already */
	guint next;
	unsigned int failed;
	int err;
};

/* NULL if it cannot be read, which has then been reported. */
static struct profile *load(const struct store *store, const char *name,
			    const struct load_options *options)
{
	g_autofree char *path = store_path(store, name);
	struct profile *profile;

	return load_profile(path, options, &profile) ? NULL : profile;
}

static int stage_profile(const struct store *store, const struct profile *profile)
{
	FILE *file;
	int err = store_create(store, STAGED_PROFILE, &file);

	if (err)
		return err;
	branch_list_write(profile, file);
	return store_finish(store, STAGED_PROFILE, file);
}

/* Losses that the right binary, or a sound copy of the trace, would make good. */
static u64 recoverable(const struct profile *profile)
{
	const u64 *lost = profile->totals.lost;

	return lost[LOSS_MISSING_BINARY] + lost[LOSS_MISMATCHED_BINARY] +
	       lost[LOSS_DAMAGED_RECORDS] + lost[LOSS_DAMAGED_WINDOWS];
}

/*
 * A binary that was there for the earlier decoding may be gone by now. Each
 * binary keeps the fuller of its two sets of counts, and never their sum.
 */
static void keep_fuller(struct profile *profile, struct profile *earlier)
{
	g_autoptr(GPtrArray) entries = profile_sorted(earlier);

	for (guint i = 0; i < entries->len; i++) {
		struct binary_profile *old = entries->pdata[i];
		struct binary_profile *new = profile_binary(profile, old->binary);

		if (old->instructions <= new->instructions &&
		    old->counts[COUNT_SAMPLES].len <= new->counts[COUNT_SAMPLES].len)
			continue;
		new->instructions = old->instructions;
		for (enum count_kind kind = 0; kind < NR_COUNT_KINDS; kind++) {
			counts_clear(&new->counts[kind]);
			counts_merge(&new->counts[kind], &old->counts[kind], 1);
		}
	}
	if (recoverable(earlier) < recoverable(profile))
		profile->totals = earlier->totals;
}

/* Puts a trace's profile, if it has one, in place, and removes or holds the trace. */
static int settle(struct batch *batch, const char *trace, struct profile *profile)
{
	const struct store *store = batch->store;
	g_autofree char *own = store_stem_of(trace), *path = store_path(store, trace);
	g_autofree char *stem = batch->retry ? g_strdup(own) : store_unused_stem(store, own);
	g_autofree char *output = store_profile_name(stem), *held = store_held_name(stem);
	g_autoptr(GString) steps = g_string_new(NULL);
	bool complete = profile && !recoverable(profile);
	int err;

	if (profile && store_has(store, output)) {
		struct profile *earlier = load(store, output, batch->options);

		if (earlier)
			keep_fuller(profile, earlier);
		profile_free(earlier);
	}
	/* An idle window gives an empty profile, which still counts it. That is no failure. */
	if (complete || (profile && !profile_require_counts(profile, path))) {
		err = stage_profile(store, profile);
		if (err)
			return err;
		journal_rename(steps, STAGED_PROFILE, output);
	} else {
		batch->failed++;
	}
	if (complete)
		journal_remove(steps, trace);
	else if (!batch->retry)
		journal_rename(steps, trace, held);
	return steps->len ? journal_lock_and_commit(store, steps) : 0;
}

static const char *next_trace(const struct batch *batch)
{
	return g_array_index(batch->traces, struct store_file, batch->next).name;
}

static void decode_traces(struct batch *batch)
{
	for (; batch->next < batch->traces->len && !batch->err; batch->next++) {
		struct profile *profile = load(batch->store, next_trace(batch), batch->options);

		batch->err = settle(batch, next_trace(batch), profile);
		profile_free(profile);
	}
}

/* Holds the trace that the child died on, unless it had got as far as to commit it. */
static int skip_fatal_trace(struct batch *batch, int status)
{
	int lock = journal_lock(batch->store), err = MIN(lock, 0);
	const char *trace = next_trace(batch);

	journal_unlock(lock);
	if (!err && store_has(batch->store, trace)) {
		pr_err("%s/%s: the decoder died: %s", batch->store->path, trace,
		       WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "it exited");
		err = settle(batch, trace, NULL);
	}
	batch->next++;
	return err;
}

/* In a child, so that a trace that crashes the decoder or exhausts memory stops no other. */
static int run_batch(struct batch *batch)
{
	while (batch->next < batch->traces->len && !batch->err) {
		pid_t child = fork_tied_to_parent();
		int status;

		if (child < 0)
			return child;
		if (!child) {
			decode_traces(batch);
			_exit(EXIT_SUCCESS);
		}
		if (waitpid(child, &status, 0) < 0)
			return fail_errno("waitpid");
		if (batch->next < batch->traces->len && !batch->err)
			batch->err = skip_fatal_trace(batch, status);
	}
	return batch->err;
}

static int process_dir(const struct store *store, const struct load_options *options, bool retry,
		       struct process_counts *counts)
{
	g_autoptr(GArray) traces = NULL;
	struct batch *batch;
	int err;

	err = store_list(store, retry ? HELD_DIR : TRACE_DIR, TRACE_SUFFIX, &traces);
	if (err || !traces->len)
		return err;
	batch = mmap(NULL, sizeof(*batch), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	if (batch == MAP_FAILED)
		return fail_errno("mmap");
	*batch = (struct batch){ .store = store,
				 .options = options,
				 .traces = traces,
				 .retry = retry };
	err = run_batch(batch);
	counts->traces += batch->next;
	counts->failed += batch->failed;
	munmap(batch, sizeof(*batch));
	return err;
}

int process_new_traces(const struct store *store, const struct load_options *options,
		       struct process_counts *counts)
{
	return process_dir(store, options, false, counts);
}

int process_held_traces(const struct store *store, const struct load_options *options)
{
	struct process_counts counts = {};

	return process_dir(store, options, true, &counts);
}

static int list_final(const struct store *store, GPtrArray *names)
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

int process_fold_profiles(const struct store *store, const struct load_options *options)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *stem = store_new_stem(store, time(NULL), "folded");
	g_autofree char *output = store_profile_name(stem);
	g_autoptr(GString) steps = g_string_new(NULL);
	unsigned int folded = 0;
	struct profile *sum;
	int err;

	err = list_final(store, names);
	if (err || names->len < 2)
		return err;

	sum = profile_new();
	journal_rename(steps, STAGED_PROFILE, output);
	for (guint i = 0; i < names->len; i++) {
		struct profile *profile = load(store, names->pdata[i], options);

		if (!profile)
			continue;
		/* One without windows is not ours, and may hold more than we could read of it. */
		if (profile->totals.value[TOTAL_WINDOWS]) {
			profile_merge(sum, profile, 1);
			journal_remove(steps, names->pdata[i]);
			folded++;
		}
		profile_free(profile);
	}
	if (folded > 1)
		err = stage_profile(store, sum) ?: journal_lock_and_commit(store, steps);
	profile_free(sum);
	return err;
}

unsigned int process_count_new_traces(const struct store *store)
{
	g_autoptr(GArray) traces = NULL;

	return store_list(store, TRACE_DIR, TRACE_SUFFIX, &traces) ? 0 : traces->len;
}

unsigned int process_count_foldable(const struct store *store)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	return list_final(store, names) ? 0 : names->len;
}
