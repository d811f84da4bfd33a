// SPDX-License-Identifier: GPL-2.0
#include "service/pipeline.h"

#include "kernel/knobs.h"
#include "store/copies.h"
#include "store/drain.h"
#include "store/fold.h"
#include "store/journal.h"
#include "store/process.h"
#include "store/report.h"
#include "store/reset.h"

static void notify_started(const struct store *store, const struct pipeline_callbacks *callbacks)
{
	if (callbacks->started)
		callbacks->started(store);
}

static int drain_and_notify(struct drain *drain, const struct pipeline_callbacks *callbacks)
{
	int err = drain_run(drain);

	for (guint i = 0; i < drain->stored->len; i++)
		callbacks->trace_stored(drain->store, drain->stored->pdata[i]);
	if (!err && drain->full)
		return drain_fail_full(drain->store);
	return err ?: (int)drain->stored->len;
}

static void warn_if_window_in_progress(struct module *module)
{
	struct module_status status;

	if (!module_status(module, &status) && g_str_has_prefix(status.state, "recording"))
		pr_warn("waiting for the end of the window that is in progress");
	module_status_clear(&status);
}

static int trace_and_drain(struct drain *drain, const struct pipeline_callbacks *callbacks)
{
	/* Keep the ring throughout, or a daemon could take the window to its own data directory. */
	int err = module_claim(drain->module);
	u32 window;

	if (err)
		return err;
	notify_started(drain->store, callbacks);
	warn_if_window_in_progress(drain->module);
	/* Drain first, because older windows could leave the new window no room in the ring. */
	err = drain_run(drain) ?: module_trace(drain->module, &window);
	return err ?: drain_and_notify(drain, callbacks);
}

static int with_drain(const char *data_dir, const struct pipeline_callbacks *callbacks,
		      int (*step)(struct drain *drain, const struct pipeline_callbacks *callbacks))
{
	struct store *store;
	struct drain drain;
	int result = module_require() ?: store_open(data_dir, &store);

	if (result)
		return result;
	result = drain_begin(&drain, store) ?: step(&drain, callbacks);
	drain_end(&drain);
	store_close(store);
	return result;
}

int pipeline_drain(const char *data_dir, const struct pipeline_callbacks *callbacks)
{
	return with_drain(data_dir, callbacks, drain_and_notify);
}

int pipeline_trace_once(const char *data_dir, const struct pipeline_callbacks *callbacks)
{
	return with_drain(data_dir, callbacks, trace_and_drain);
}

/* A user who may not read the ring can still make a report of a data directory that they own. */
static int drain_if_permitted(const struct store *store, bool *trace_dir_full)
{
	struct drain drain;
	int err;

	*trace_dir_full = false;
	if (!module_permitted())
		return 0;
	err = drain_begin(&drain, store) ?: drain_run(&drain);
	*trace_dir_full = drain.full;
	drain_end(&drain);
	return err;
}

static void warn_about_held_traces(const struct store *store)
{
	g_autoptr(GArray) held = NULL;

	if (!store_list(store, HELD_DIR, TRACE_SUFFIX, &held) && held->len)
		pr_warn("trace files that did not decode in full are kept in %s/%s (%u now): "
			"'profcollectctl process --symdir DIR' tries them again",
			store->path, HELD_DIR, held->len);
}

static int process_traces(const struct store *store, const struct pipeline_options *how,
			  const struct pipeline_callbacks *callbacks)
{
	const struct load_options *options = &how->load;
	struct process_counts counts = {};
	int err;

	err = process_held_traces(store, options) ?: process_new_traces(store, options, &counts);
	warn_about_held_traces(store);
	if (!err && counts.failed)
		return fail(EIO, "%u of %u traces could not be converted", counts.failed,
			    counts.traces);
	return err;
}

/* Turns everything that has been recorded into profiles. A failure to drain goes to @drain_err. */
static int catch_up(const struct store *store, const struct load_options *options, int *drain_err)
{
	struct process_counts counts;
	bool trace_dir_full;
	int err = process_held_traces(store, options);

	if (err)
		return err;
	/* The ring may hold more than fits in trace/, so drain and decode in turns. */
	do {
		counts = (struct process_counts){};
		*drain_err = drain_if_permitted(store, &trace_dir_full);
		err = process_new_traces(store, options, &counts);
	} while (!err && trace_dir_full && counts.traces);
	warn_about_held_traces(store);
	if (trace_dir_full)
		*drain_err = drain_fail_full(store);
	return err;
}

static int make_report(const struct store *store, const struct pipeline_options *how,
		       const struct pipeline_callbacks *callbacks)
{
	enum report_kind kind = how->only_new ? REPORT_NEW : REPORT_ALL;
	g_autofree char *uuid = NULL, *name = NULL;
	int err, drain_err = 0;

	err = report_expire(store, NULL) ?: catch_up(store, &how->load, &drain_err);
	err = err ?: report_create(store, &how->load, kind, how->with_traces, &name);
	if (!err) {
		uuid = store_stem_of(name);
		callbacks->report_created(store, uuid, name);
	}
	if (!err && drain_err)
		pr_err("the report lacks the windows that are still in the ring");
	return err ?: drain_err;
}

static int with_output_locked(const char *data_dir, const struct pipeline_options *options,
			      const struct pipeline_callbacks *callbacks,
			      int (*step)(const struct store *store,
					  const struct pipeline_options *options,
					  const struct pipeline_callbacks *callbacks))
{
	struct store *store;
	int err = store_open(data_dir, &store);
	int lock = err ?: journal_lock_output(store);

	if (lock >= 0) {
		copies_use(store, options->load.images);
		notify_started(store, callbacks);
	}
	err = lock < 0 ? lock : step(store, options, callbacks);
	journal_unlock(lock);
	store_close(store);
	return err;
}

int pipeline_process(const char *data_dir, const struct pipeline_options *options,
		     const struct pipeline_callbacks *callbacks)
{
	return with_output_locked(data_dir, options, callbacks, process_traces);
}

int pipeline_report(const char *data_dir, const struct pipeline_options *options,
		    const struct pipeline_callbacks *callbacks)
{
	return with_output_locked(data_dir, options, callbacks, make_report);
}

/* Folding bounds what waits on a device that cannot reach its server, and makes a smaller report. */
static int prepare_upload(const struct store *store, const struct pipeline_options *how,
			  const struct pipeline_callbacks *callbacks)
{
	int drain_err = 0, err = catch_up(store, &how->load, &drain_err);

	return err ?: fold_profiles(store, &how->load) ?: drain_err;
}

int pipeline_upload(const char *data_dir, const struct pipeline_options *options)
{
	struct store *store;
	int err = store_open(data_dir, &store), result;

	if (err)
		return err;
	/* Even if this fails, as on a full disk, what is ready can be sent. */
	err = with_output_locked(data_dir, options, &(struct pipeline_callbacks){}, prepare_upload);
	result = upload_run(&options->upload, store, &options->load);
	store_close(store);
	return err ?: result;
}

int pipeline_reset(const char *data_dir)
{
	struct store *store;
	int err = store_open(data_dir, &store);

	/* Empty the ring first, or the daemon could drain it into trace/ right after the reset. */
	if (!err && module_permitted())
		err = drain_discard();
	err = err ?: reset_store(store);
	store_close(store);
	return err;
}
