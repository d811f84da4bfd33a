// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "calls/follower.h"
#include "input/etmtrace.h"
#include "load/load.h"
#include "load/sampled.h"
#include "load/share.h"
#include "load/stored.h"
#include "load/timeline.h"

#define PROGRESS_PERIOD_US (G_USEC_PER_SEC / 4)
#define DEFAULT_BATCH_SIZE (512 << 10)
/* A thread has to fill its own cache of blocks, which fewer batches would not repay. */
#define BATCHES_PER_THREAD_MIN 4

/* The caches that a decoding thread keeps from one capture to the next. */
struct worker {
	struct code_cache *codes;
	struct block_cache blocks;
};

/* The decoding of one capture, which several threads may share. */
struct job {
	struct capture *capture;
	struct shared_work work;
	/* Guarded by the loader's lock. */
	struct tally sum;
	unsigned int nr_unfinished_shares;
	int err;
};

struct loader {
	const struct load_options *options;
	part_fn fn;
	void *context;

	unsigned int nr_threads;
	GThreadPool *pool; /* NULL if the calling thread does all the decoding */
	GAsyncQueue *idle; /* struct worker */
	GQueue jobs; /* oldest first */
	GMutex lock;
	GCond finished;

	bool wants_progress;
	/* Guarded by the lock. */
	size_t decoded;
	s64 next_progress;
	bool progress_shown;
};

static struct worker *worker_new(void)
{
	struct worker *worker = g_new(struct worker, 1);

	worker->codes = code_cache_new();
	block_cache_init(&worker->blocks);
	return worker;
}

static void worker_free(void *data)
{
	struct worker *worker = data;

	block_cache_clear(&worker->blocks);
	code_cache_free(worker->codes);
	g_free(worker);
}

static void show_progress(void *context, size_t more)
{
	struct loader *loader = context;
	g_autoptr(GMutexLocker) locker = NULL;
	g_autofree char *size = NULL;

	if (!loader->wants_progress)
		return;
	locker = g_mutex_locker_new(&loader->lock);
	loader->decoded += more;
	if (g_get_monotonic_time() < loader->next_progress)
		return;
	size = g_format_size_full(loader->decoded, G_FORMAT_SIZE_IEC_UNITS);
	/* Return the cursor to the start of the line, so that a message overwrites the progress. */
	g_printerr("\033[Kdecoded %s\r", size);
	loader->next_progress = g_get_monotonic_time() + PROGRESS_PERIOD_US;
	loader->progress_shown = true;
}

static int decode_share(struct loader *loader, struct job *job, struct tally *tally)
{
	struct worker *worker = g_async_queue_try_pop(loader->idle) ?: worker_new();
	const struct load_options *options = loader->options;
	struct totals *totals = &tally->profile->totals;
	struct decode_context context = {
		.capture = job->capture,
		.decoder = options->decoder,
		.images = options->images,
		.exclusions = &options->exclusions,
		.codes = worker->codes,
		.blocks = &worker->blocks,
		.totals = totals,
		.threads = tally->threads,
		.events = { .consumer = &tally->consumer, .totals = totals },
	};
	int err = share_decode(&job->work, &context);

	block_cache_emit_sums(&worker->blocks, &context.events);
	g_async_queue_push(loader->idle, worker);
	events_flush(&context.events);
	return err;
}

static int decode_in_order(struct loader *loader, const struct job *job, struct tally *tally)
{
	const struct capture_counts counts = {
		&tally->consumer, &tally->profile->totals, tally->threads, show_progress, loader,
	};

	if (job->capture->join_streams)
		job->capture->join_streams(job->capture);
	return follower_decode(loader->options->follower, job->capture, &counts);
}

static void run_job(void *data, void *context)
{
	struct loader *loader = context;
	struct job *job = data;
	struct tally tally;
	int err = 0;

	tally_init(&tally);
	if (job->capture->samples)
		err = sampled_decode(job->capture, loader->options, &tally);
	else if (loader->options->follower)
		err = decode_in_order(loader, job, &tally);
	else
		err = decode_share(loader, job, &tally);

	g_mutex_lock(&loader->lock);
	tally_merge(&job->sum, &tally);
	job->err = job->err ?: err;
	job->nr_unfinished_shares--;
	g_cond_signal(&loader->finished);
	g_mutex_unlock(&loader->lock);
}

static void wait_for(struct loader *loader, const struct job *job)
{
	g_mutex_lock(&loader->lock);
	while (job->nr_unfinished_shares)
		g_cond_wait(&loader->finished, &loader->lock);
	g_mutex_unlock(&loader->lock);
}

/*
 * The counts of a thinned window are raised to estimates for its whole trace, so that it merges in
 * proportion with other windows. The start of each slice cannot be decoded, so it is missing too.
 */
static double thinning_factor(const struct totals *totals)
{
	u64 kept = totals->value[TOTAL_TRACE_BYTES], unsynced = totals->lost[LOSS_UNSYNCED_BYTES];
	u64 whole = add_saturating(kept, totals->lost[LOSS_THINNED_BYTES]);

	return whole > kept && kept > unsynced ? (double)whole / (double)(kept - unsynced) : 1;
}

static void fill_half(void *binary, void *entry, void *unused)
{
	binary_profile_sum_execution(entry, &((struct binary_profile *)entry)->half);
}

/* The instance decides which windows are in the half, so that a fleet's first windows divide too. */
static void identify(struct profile *profile, const struct window *window)
{
	window_set_add(&profile->windows,
		       (struct window_run){ window->instance, window->number, window->number });
	if ((window->instance + window->number) % 2 == 0)
		g_hash_table_foreach(profile->binaries, fill_half, NULL);
}

static int deliver(struct loader *loader, struct job *job)
{
	g_autoptr(GArray) threads = NULL;
	double factor;

	totals_merge(&job->sum.profile->totals, &job->capture->totals);
	factor = thinning_factor(&job->sum.profile->totals);
	if (factor > 1)
		tally_scale(&job->sum, factor);
	if (job->capture->window)
		identify(job->sum.profile, job->capture->window);
	/* Contexts are costly to hand over, so they wait until no other part follows directly. */
	if (loader->options->follower && !loader->jobs.length)
		job->sum.profile->contexts =
			follower_take_contexts(loader->options->follower, factor);
	threads = thread_totals_sorted(job->sum.threads);
	job->sum.profile->totals.has_capture = true;
	job->sum.profile->totals.chosen_binary_mapped =
		maps_chosen_binary(&loader->options->exclusions, job->capture);
	if (loader->options->keep_timeline && job->capture->window)
		timeline_add_window(job->sum.profile, job->capture);
	return loader->fn(loader->context,
			  &(struct input_part){ job->sum.profile, job->capture, threads });
}

/*
 * Waits for the oldest jobs and delivers their parts, until @keep jobs are left. After an error,
 * jobs are freed without being delivered.
 */
static int finish_jobs(struct loader *loader, unsigned int keep, int err)
{
	while (loader->jobs.length > keep) {
		struct job *job = g_queue_pop_head(&loader->jobs);

		wait_for(loader, job);
		err = err ?: job->err ?: deliver(loader, job);
		tally_clear(&job->sum);
		batch_queue_clear(&job->work.queue);
		job->capture->free(job->capture);
		g_free(job);
	}
	return err;
}

/* Returns the number of threads that are to decode @job's capture. */
static unsigned int share_out(struct loader *loader, struct job *job)
{
	const struct capture *capture = job->capture;
	size_t batch_size = loader->options->batch_size ?: DEFAULT_BATCH_SIZE;
	u64 by_size =
		capture->totals.value[TOTAL_TRACE_BYTES] / batch_size / BATCHES_PER_THREAD_MIN;
	unsigned int nr_shares = MIN(MAX(capture->nr_streams, by_size), loader->nr_threads);

	if (capture->samples || loader->options->follower)
		nr_shares = 1;
	job->work = (struct shared_work){ .progress = show_progress, .progress_context = loader };
	batch_queue_init(&job->work.queue, nr_shares, MIN(nr_shares, by_size) > 1 ? batch_size : 0);
	return nr_shares;
}

static int start_job(struct loader *loader, struct capture *capture)
{
	struct job *job = g_new0(struct job, 1);
	bool is_ordered = loader->options->follower;
	/* The contexts of a thinned window are scaled, so they must not mix with any others. */
	bool stands_alone = is_ordered && capture->totals.lost[LOSS_THINNED_BYTES];
	int err = stands_alone ? finish_jobs(loader, 0, 0) : 0;
	unsigned int nr_shares;

	job->capture = capture;
	job->nr_unfinished_shares = nr_shares = share_out(loader, job);
	tally_init(&job->sum);
	g_queue_push_tail(&loader->jobs, job);
	for (unsigned int i = 0; i < nr_shares; i++) {
		if (loader->pool)
			g_thread_pool_push(loader->pool, job, NULL);
		else
			run_job(job, loader);
	}
	return finish_jobs(loader,
			   stands_alone || (is_ordered && job->err) ? 0 : loader->nr_threads, err);
}

static int take_capture(void *context, struct capture *capture)
{
	struct loader *loader = context;

	/* Skip an old window now. Its contexts would come with a later part. */
	if (!capture->window || capture->window->realtime >= loader->options->since)
		return start_job(loader, capture);
	capture->free(capture);
	return 0;
}

static int take_profile(void *context, struct profile *profile)
{
	struct loader *loader = context;
	const struct call_options *calls = &loader->options->calls;
	int err = finish_jobs(loader, 0, 0);

	/* Stored contexts have no threads and no times. */
	if (calls->tids || calls->from.option || calls->until.option)
		g_clear_pointer(&profile->contexts, stacks_free);
	if (!err) {
		stored_profile_prepare(profile, loader->options);
		err = loader->fn(loader->context, &(struct input_part){ .profile = profile });
	}
	profile_free(profile);
	return err;
}

static int add_part(void *sum, const struct input_part *part)
{
	profile_merge(sum, part->profile, 1);
	return 0;
}

static int load(const char *path, struct input_file *trace, const struct load_options *options,
		part_fn fn, void *context);

/* Delivers a held trace and its partial profile as one part, so that nothing counts twice. */
static int take_held_trace(void *context, struct input_file *trace, struct profile *partial)
{
	struct loader *loader = context;
	struct profile *profile = profile_new();
	int err = finish_jobs(loader, 0, 0);

	if (!err && load(NULL, trace, loader->options, add_part, profile)) {
		profile_free(profile);
		profile = g_steal_pointer(&partial) ?: profile_new();
		profile->totals.lost[LOSS_DAMAGED_RECORDS]++;
		return take_profile(loader, profile);
	}
	if (!err && partial) {
		stored_profile_prepare(partial, loader->options);
		profile_keep_fuller(profile, partial);
	}
	profile->verified = true;
	err = err ?: loader->fn(loader->context, &(struct input_part){ .profile = profile });
	profile_free(partial);
	profile_free(profile);
	return err;
}

/* Loads the open .etmtrace file @trace or, if that is NULL, the input at @path. */
static int load(const char *path, struct input_file *trace, const struct load_options *options,
		part_fn fn, void *context)
{
	struct loader loader = {
		.options = options,
		.fn = fn,
		.context = context,
		.nr_threads = options->follower ? 1 :
			      options->jobs	?:
						  g_get_num_processors(),
		.idle = g_async_queue_new_full(worker_free),
		.wants_progress = options->progress && isatty(STDERR_FILENO),
		.next_progress = g_get_monotonic_time() + PROGRESS_PERIOD_US,
	};
	struct input_reader reader = { take_capture, take_profile, &loader, take_held_trace };
	int err;

	g_mutex_init(&loader.lock);
	g_cond_init(&loader.finished);
	if (loader.nr_threads > 1)
		loader.pool = g_thread_pool_new(run_job, &loader, loader.nr_threads, false, NULL);

	err = finish_jobs(&loader, 0,
			  trace ? etmtrace_read(trace, &reader) : input_read(path, &reader));
	/* The next input must not get the contexts of one that has failed. */
	if (err && options->follower)
		stacks_free(follower_take_contexts(options->follower, 1));
	if (loader.progress_shown)
		g_printerr("\033[K");

	if (loader.pool)
		g_thread_pool_free(loader.pool, false, true);
	g_async_queue_unref(loader.idle);
	g_cond_clear(&loader.finished);
	g_mutex_clear(&loader.lock);
	return err;
}

void load_begin(struct load_options *options)
{
	if (options->calls.keeps_contexts || options->calls.consumer)
		options->follower = follower_new(&options->calls, options->decoder, options->images,
						 &options->exclusions);
}

int load_end(struct load_options *options)
{
	return options->follower ? follower_close(g_steal_pointer(&options->follower)) : 0;
}

int load_parts(const char *path, const struct load_options *options, part_fn fn, void *context)
{
	struct load_options own = *options;
	int err, end_err;

	if (options->follower)
		return load(path, NULL, options, fn, context);
	load_begin(&own);
	err = load(path, NULL, &own, fn, context);
	end_err = load_end(&own);
	return err ?: end_err;
}

int load_profile(const char *path, const struct load_options *options, struct profile **profile)
{
	int err;

	*profile = profile_new();
	err = load_parts(path, options, add_part, *profile);
	if (err)
		g_clear_pointer(profile, profile_free);
	return err;
}
