// SPDX-License-Identifier: GPL-2.0
#include "store/process.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "profile/diagnose.h"
#include "store/journal.h"
#include "store/profile_file.h"
#include "util/machine.h"

/* A list of traces to decode. It is in shared memory, so the parent sees the child's progress. */
struct batch {
	const struct store *store;
	const struct load_options *options;
	const GArray *traces;
	bool retry; /* the traces are held traces */
	guint next; /* the index in @traces of the trace being decoded */
	unsigned int failed;
	int err;
};

/*
 * Stores @profile, unless it is NULL or has losses and no counts. In the same
 * commit, removes @trace if it decoded in full, and otherwise makes it a held
 * trace.
 */
static int commit_result(struct batch *batch, const char *trace, struct profile *profile)
{
	const struct store *store = batch->store;
	g_autofree char *trace_stem = store_stem_of(trace), *path = store_path(store, trace);
	g_autofree char *stem = batch->retry ? g_strdup(trace_stem) :
					       store_unused_stem(store, trace_stem);
	g_autofree char *output = store_profile_name(stem), *held = store_held_name(stem);
	g_autoptr(GString) steps = g_string_new(NULL);
	bool complete = profile && !totals_recoverable_losses(&profile->totals);
	int err;

	if (profile && store_has(store, output)) {
		struct profile *earlier = profile_file_load(store, output, batch->options);

		if (earlier)
			profile_keep_fuller(profile, earlier);
		profile_free(earlier);
	}
	/*
	 * An idle window gives a complete profile with no counts. Store it, so the window
	 * is counted.
	 */
	if (complete || (profile && !profile_require_counts(profile, path))) {
		err = profile_file_stage(store, profile);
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
		struct profile *profile =
			profile_file_load(batch->store, next_trace(batch), batch->options);

		batch->err = commit_result(batch, next_trace(batch), profile);
		profile_free(profile);
	}
}

/*
 * Makes the trace on which the child died a held trace, unless the child had
 * committed its result. Taking the journal lock completes an interrupted commit.
 */
static int skip_fatal_trace(struct batch *batch, int status)
{
	int lock = journal_lock(batch->store), err = MIN(lock, 0);
	const char *trace = next_trace(batch);

	journal_unlock(lock);
	if (!err && store_has(batch->store, trace)) {
		pr_err("%s/%s: the decoder died: %s", batch->store->path, trace,
		       WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "it exited");
		err = commit_result(batch, trace, NULL);
	}
	batch->next++;
	return err;
}

/*
 * Decodes in a child process, so that a trace that crashes the decoder or exhausts
 * memory does not stop the remaining traces.
 */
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

unsigned int process_count_new_traces(const struct store *store)
{
	g_autoptr(GArray) traces = NULL;

	return store_list(store, TRACE_DIR, TRACE_SUFFIX, &traces) ? 0 : traces->len;
}
