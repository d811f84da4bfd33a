// SPDX-License-Identifier: GPL-2.0
/* The "daemon" command. */
#include "service/daemon.h"

#include "cli/calls_options.h"
#include "cli/decode_options.h"

#define DEFAULT_IDLE_PERCENT 75

static void print_started(const struct store *store)
{
	store_print(store, "Data directory: ", "");
	fflush(stdout);
}

static int run_daemon(const struct command *command, int argc, char **argv)
{
	int idle_percent = DEFAULT_IDLE_PERCENT;
	const GOptionEntry options[] = {
		{ "idle-percent", 0, 0, G_OPTION_ARG_INT, &idle_percent,
		  "Start decoding only when N% of CPU time is spare" HELP_DEFAULT(
			  DEFAULT_IDLE_PERCENT),
		  "N" },
		{},
	};
	struct daemon_options daemon = { .started = print_started };
	int status;

	command_parse(command, argc, argv, 0, 0, options, calls_option, decoding_options, NULL);
	if (idle_percent < 0 || idle_percent > 100)
		return command_misuse(command, "--idle-percent takes a number from 0 to 100");
	status = decoding_setup(command, &daemon.load);
	if (status)
		return status;
	daemon.load.calls.keeps_contexts = calls_wanted();
	daemon.data_dir = data_dir_option;
	daemon.idle_percent = idle_percent;
	status = exit_status(daemon_run(&daemon));
	images_free(daemon.load.images);
	return status;
}

COMMAND(daemon, .name = "daemon", .group = GROUP_COLLECT,
	.summary = "Store each window as it ends, and decode while the machine is idle",
	.run = run_daemon);
