// SPDX-License-Identifier: GPL-2.0
/* The commands that work on the data directory: "process", "report" and "reset". */
#include "cli/decode_options.h"
#include "service/pipeline.h"

static int run_pipeline(const struct command *command, int argc, char **argv,
			typeof(pipeline_process) *pipeline,
			const struct pipeline_callbacks *callbacks)
{
	struct load_options load = {};
	int status;

	command_parse(command, argc, argv, 0, 0, decoding_options, NULL);
	status = decoding_setup(command, &load);
	if (status)
		return status;
	status = exit_status(pipeline(data_dir_option, &load, callbacks));
	images_free(load.images);
	return status;
}

static void print_processing(const struct store *store)
{
	puts("Processing traces");
}

static int run_process(const struct command *command, int argc, char **argv)
{
	static const struct pipeline_callbacks callbacks = { .started = print_processing };

	return run_pipeline(command, argc, argv, pipeline_process, &callbacks);
}

COMMAND(process, .name = "process", .group = GROUP_COLLECT,
	.summary = "Decode the trace files in trace/ into profiles in output/", .run = run_process);

static void print_creating_report(const struct store *store)
{
	puts("Creating profile report");
}

static void print_report_path(const struct store *store, const char *uuid, const char *name)
{
	printf("Report created at: %s\n", uuid);
	store_print(store, "", name);
}

static int run_report(const struct command *command, int argc, char **argv)
{
	static const struct pipeline_callbacks callbacks = {
		.started = print_creating_report,
		.report_created = print_report_path,
	};

	return run_pipeline(command, argc, argv, pipeline_report, &callbacks);
}

COMMAND(report, .name = "report", .group = GROUP_COLLECT,
	.summary = "Run drain and process, then zip the profiles into report/", .run = run_report);

static int run_reset(const struct command *command, int argc, char **argv)
{
	int err;

	command_parse(command, argc, argv, 0, 0, NULL);
	err = pipeline_reset(data_dir_option);
	if (!err)
		puts("Reset done.");
	return exit_status(err);
}

COMMAND(reset, .name = "reset", .group = GROUP_COLLECT,
	.summary = "Empty the ring, and delete all trace files, profiles and reports",
	.run = run_reset);
