// SPDX-License-Identifier: GPL-2.0
/* The "summary" command. */
#include "analysis/summary.h"

#include <stdio.h>

#include "cli/decode_options.h"
#include "cli/summary_json.h"
#include "cli/summary_text.h"
#include "input/input_list.h"

#define DEFAULT_TOP 10

static int summarise(GArray *inputs, const struct load_options *options, unsigned int top,
		     bool json)
{
	struct summary summary;
	int err = summary_gather(&summary, inputs, options, top);

	if (!err) {
		/* Print even an empty summary, whose losses may explain why it is empty. */
		(json ? summary_print_json : summary_print_text)(&summary);
		fflush(stdout);
		err = summary_require_content(&summary, inputs_name(inputs));
	}
	summary_clear(&summary);
	return err;
}

static int run_summary(const struct command *command, int argc, char **argv)
{
	gboolean json = false;
	int top = DEFAULT_TOP;
	const GOptionEntry options[] = {
		{ "json", 0, 0, G_OPTION_ARG_NONE, &json,
		  "Print the summary as JSON, which lists every binary", NULL },
		{ "top", 0, 0, G_OPTION_ARG_INT, &top,
		  "Show the N hottest binaries and functions, or all for 0" HELP_DEFAULT(
			  DEFAULT_TOP),
		  "N" },
		{},
	};
	g_autoptr(GArray) inputs = inputs_new();
	struct load_options load = {};
	int status;

	command_parse(command, argc, argv, 1, -1, options, decoding_options, NULL);
	if (top < 0)
		return command_misuse(command, "--top takes a number from 0 up, not %d", top);
	for (; *argv; argv++)
		if (inputs_add_list(inputs, *argv, 1))
			return EXIT_FAILURE;
	status = exit_status(inputs_require(inputs)) ?: decoding_setup(command, &load);
	if (status)
		return status;
	status = exit_status(summarise(inputs, &load, top ?: INT_MAX, json));
	images_free(load.images);
	return status;
}

COMMAND(summary, .name = "summary", .group = GROUP_ANALYSE, .arguments = "INPUT...",
	.summary = "Show what trace files, profiles and reports hold, and what was lost",
	.run = run_summary);
