// SPDX-License-Identifier: GPL-2.0
/* The commands that work on what is stored: process, report and reset. */
#include "store/process.h"

#include "cli/decode_options.h"
#include "kernel/knobs.h"
#include "store/drain.h"
#include "store/journal.h"
#include "store/report.h"
#include "store/reset.h"

/* Without the right to read the ring, the commands still serve a directory of one's own. */
static int drain_if_permitted(const struct store *store, bool *full)
{
	struct drain drain;
	int err;

	*full = false;
	if (!module_permitted())
		return 0;
	err = drain_begin(&drain, store) ?: drain_run(&drain);
	*full = drain.full;
	drain_end(&drain);
	return err;
}

static void warn_of_held(const struct store *store)
{
	g_autoptr(GArray) held = NULL;

	if (!store_list(store, HELD_DIR, TRACE_SUFFIX, &held) && held->len)
		pr_warn("traces that did not decode in full are kept in %s/%s (%u now): "
			"'profcollectctl process --symdir DIR' tries them again",
			store->path, HELD_DIR, held->len);
}

static int process(const struct store *store, const struct load_options *options)
{
	struct process_counts counts = {};
	int err;

	puts("Processing traces");
	err = process_held_traces(store, options) ?: process_new_traces(store, options, &counts);
	warn_of_held(store);
	if (!err && counts.failed)
		return fail(EIO, "%u of %u traces could not be converted", counts.failed,
			    counts.traces);
	return err;
}

static int report(const struct store *store, const struct load_options *options)
{
	g_autofree char *uuid = NULL, *name = NULL;
	struct process_counts counts;
	int err, drain_err;
	bool full;

	puts("Creating profile report");
	err = report_expire(store, NULL) ?: process_held_traces(store, options);
	if (err)
		return err;
	/* The ring may hold more than trace/ takes at a time. */
	do {
		counts = (struct process_counts){};
		drain_err = drain_if_permitted(store, &full);
		err = process_new_traces(store, options, &counts);
	} while (!err && full && counts.traces);
	warn_of_held(store);

	err = err ?: report_create(store, options, &uuid);
	if (!err) {
		printf("Report created at: %s\n", uuid);
		name = g_strconcat(REPORT_DIR "/", uuid, REPORT_SUFFIX, NULL);
		store_print(store, "", name);
	}
	if (full)
		drain_err = drain_fail_full(store);
	if (!err && drain_err)
		pr_err("the report lacks the windows that are still in the ring");
	return err ?: drain_err;
}

static int with_decoder(const struct command *command, int argc, char **argv,
			int (*fn)(const struct store *store, const struct load_options *options))
{
	struct load_options options = {};
	struct store *store;
	int lock, status, err;

	command_parse(command, argc, argv, 0, 0, decoding_options, NULL);
	status = decoding_setup(command, &options);
	if (status)
		return status;

	err = store_open(data_dir_option, &store);
	lock = err ?: journal_lock_output(store);
	err = lock < 0 ? lock : fn(store, &options);
	journal_unlock(lock);
	store_close(store);
	images_free(options.images);
	return exit_status(err);
}

static int run_process(const struct command *command, int argc, char **argv)
{
	return with_decoder(command, argc, argv, process);
}

COMMAND(process, .name = "process", .group = GROUP_COLLECT,
	.summary = "Decode the traces of trace/ into profiles in output/", .run = run_process);

static int run_report(const struct command *command, int argc, char **argv)
{
	return with_decoder(command, argc, argv, report);
}

COMMAND(report, .name = "report", .group = GROUP_COLLECT,
	.summary = "Drain, process, and zip the profiles into report/", .run = run_report);

static int run_reset(const struct command *command, int argc, char **argv)
{
	struct store *store;
	int err;

	command_parse(command, argc, argv, 0, 0, NULL);
	err = store_open(data_dir_option, &store);
	/* The ring goes first, or the daemon could move it to a trace/ just emptied. */
	if (!err && module_permitted())
		err = drain_discard(store);
	err = err ?: reset_store(store);
	store_close(store);
	if (!err)
		puts("Reset done.");
	return exit_status(err);
}

COMMAND(reset, .name = "reset", .group = GROUP_COLLECT,
	.summary = "Delete every window, trace, profile and report", .run = run_reset);
