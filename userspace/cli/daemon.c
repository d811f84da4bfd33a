// SPDX-License-Identifier: GPL-2.0
/* The "daemon" command. */
#include "service/daemon.h"

#include "cli/calls_options.h"
#include "cli/decode_options.h"
#include "cli/values.h"
#include "remote/put.h"

#define DEFAULT_IDLE_PERCENT 75

static void print_started(const struct store *store)
{
	store_print(store, "Data directory: ", "");
	fflush(stdout);
}

static int run_daemon(const struct command *command, int argc, char **argv)
{
	int idle_percent = DEFAULT_IDLE_PERCENT;
	g_autofree char *url = NULL, *period = NULL;
	const GOptionEntry options[] = {
		{ "upload", 0, 0, G_OPTION_ARG_FILENAME, &url,
		  "Send new profiles to URL, as the upload command does", "URL" },
		{ "upload-period", 0, 0, G_OPTION_ARG_FILENAME, &period,
		  "Wait up to TIME between two uploads, such as 6h (default: do not wait)",
		  "TIME" },
		{ "idle-percent", 0, 0, G_OPTION_ARG_INT, &idle_percent,
		  "Start decoding only when N% of CPU time is spare" HELP_DEFAULT(
			  DEFAULT_IDLE_PERCENT),
		  "N" },
		{},
	};
	struct daemon_options daemon = { .started = print_started };
	u64 period_ms = 0;
	int status;

	command_parse(command, argc, argv, 0, 0, options, calls_option, decoding_options, NULL);
	if (idle_percent < 0 || idle_percent > 100)
		return command_misuse(command, "--idle-percent takes a number from 0 to 100");
	if (url && put_url_problem(url))
		return command_misuse(command, "--upload: %s", put_url_problem(url));
	if (period && !url)
		return command_misuse(command, "--upload-period needs --upload");
	status = parse_time(command, "--upload-period", period, &period_ms) ?:
			 decoding_setup(command, &daemon.load);
	if (status)
		return status;
	daemon.load.calls.keeps_contexts = calls_wanted();
	daemon.data_dir = data_dir_option;
	daemon.idle_percent = idle_percent;
	daemon.upload_url = url;
	daemon.upload_period = MIN(period_ms / 1000, INT32_MAX);
	status = exit_status(daemon_run(&daemon));
	images_free(daemon.load.images);
	return status;
}

COMMAND(daemon, .name = "daemon", .group = GROUP_COLLECT,
	.summary = "Store each window as it ends, and decode while the machine is idle",
	.run = run_daemon);
