// SPDX-License-Identifier: GPL-2.0
/* The commands that work on the data directory: "process", "report", "upload" and "reset". */
#include "cli/calls_options.h"
#include "cli/decode_options.h"
#include "remote/put.h"
#include "service/pipeline.h"

#define UPLOAD_ATTEMPTS 4

static gboolean with_traces, only_new;

static const GOptionEntry report_options[] = {
	{ "new", 0, 0, G_OPTION_ARG_NONE, &only_new,
	  "Report only what no earlier --new report held", NULL },
	{ "with-traces", 0, 0, G_OPTION_ARG_NONE, &with_traces,
	  "Add the held traces, for 'inject --symdir' to decode where their binaries are", NULL },
	{},
};

static int run_pipeline(const struct command *command, typeof(pipeline_process) *pipeline,
			const struct pipeline_callbacks *callbacks)
{
	struct pipeline_options options = {
		.load.calls.keeps_contexts = calls_wanted(),
		.with_traces = with_traces,
		.only_new = only_new,
	};
	int status = decoding_setup(command, &options.load);

	if (status)
		return status;
	status = exit_status(pipeline(data_dir_option, &options, callbacks));
	images_free(options.load.images);
	return status;
}

static void print_processing(const struct store *store)
{
	puts("Processing traces");
}

static int run_process(const struct command *command, int argc, char **argv)
{
	static const struct pipeline_callbacks callbacks = { .started = print_processing };

	command_parse(command, argc, argv, 0, 0, calls_option, decoding_options, NULL);
	return run_pipeline(command, pipeline_process, &callbacks);
}

COMMAND(process, .name = "process", .group = GROUP_COLLECT,
	.summary = "Decode the trace files in trace/ into profiles in output/", .run = run_process,
	.on_device = DEVICE_PASSED_ON);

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

	command_parse(command, argc, argv, 0, 0, report_options, calls_option, decoding_options,
		      NULL);
	return run_pipeline(command, pipeline_report, &callbacks);
}

COMMAND(report, .name = "report", .group = GROUP_COLLECT,
	.summary = "Run drain and process, then zip the profiles into report/", .run = run_report,
	.on_device = DEVICE_PASSED_ON, .result_file = "*.zip");

static void print_sent(const char *url, const char *name)
{
	g_autofree char *object = g_build_path("/", url, name, NULL), *text = printable(object);

	printf("Sent %s\n", text);
}

static int run_upload(const struct command *command, int argc, char **argv)
{
	struct pipeline_options options = {
		.upload = { .nr_attempts = UPLOAD_ATTEMPTS, .sent = print_sent },
	};
	int status, nr_sent;

	command_parse(command, argc, argv, 1, 1, calls_option, decoding_options, NULL);
	if (put_url_problem(argv[0]))
		return command_misuse(command, "%s", put_url_problem(argv[0]));
	status = decoding_setup(command, &options.load);
	if (status)
		return status;
	options.load.calls.keeps_contexts = calls_wanted();
	options.upload.url = argv[0];
	nr_sent = pipeline_upload(data_dir_option, &options);
	if (!nr_sent)
		puts("There is nothing new to send.");
	images_free(options.load.images);
	return exit_status(nr_sent < 0);
}

COMMAND(upload, .name = "upload", .group = GROUP_COLLECT, .arguments = "URL",
	.summary = "Send the profiles that have not been sent, to S3, a web server or a directory",
	.run = run_upload);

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
	.run = run_reset, .on_device = DEVICE_PASSED_ON);
