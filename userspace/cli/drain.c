// SPDX-License-Identifier: GPL-2.0
/* The commands that move windows from the module to the data directory: "once" and "drain". */
#include "cli/command.h"
#include "service/pipeline.h"

static void print_tracing(const struct store *store)
{
	puts("Trace once");
	store_print(store, "Data directory: ", "");
	fflush(stdout);
}

static void print_trace_path(const struct store *store, const char *name)
{
	store_print(store, "", name);
}

/* @nr_stored is a number of files, or a negative errno. Returns the exit status. */
static int finish(int nr_stored)
{
	if (!nr_stored)
		puts("The ring is empty.");
	return exit_status(nr_stored < 0);
}

static int run_once(const struct command *command, int argc, char **argv)
{
	static const struct pipeline_callbacks callbacks = {
		.started = print_tracing,
		.trace_stored = print_trace_path,
	};

	command_parse(command, argc, argv, 0, 0, NULL);
	return finish(pipeline_trace_once(data_dir_option, &callbacks));
}

COMMAND(once, .name = "once", .alias = "trace", .group = GROUP_COLLECT,
	.summary = "Record one window now, and store it in trace/", .run = run_once,
	.on_device = DEVICE_PASSED_ON, .result_file = "*.etmtrace");

static int run_drain(const struct command *command, int argc, char **argv)
{
	static const struct pipeline_callbacks callbacks = { .trace_stored = print_trace_path };

	command_parse(command, argc, argv, 0, 0, NULL);
	return finish(pipeline_drain(data_dir_option, &callbacks));
}

COMMAND(drain, .name = "drain", .group = GROUP_COLLECT,
	.summary = "Move the windows in the module's ring to trace/", .run = run_drain,
	.on_device = DEVICE_PASSED_ON);
