// SPDX-License-Identifier: GPL-2.0
/* The "filter" command. */
#include <stdio.h>

#include "cli/command.h"
#include "service/binary_filter.h"
#include "util/json.h"

static void print_text(const char *attached, const char *saved)
{
	g_autofree char *line = printable(attached ?: "No filter: every binary matches.");

	puts(line);
	if (saved && g_strcmp0(saved, attached))
		pr_warn("the saved filter '%s' is not attached; --restore attaches it", saved);
}

static void print_json(const char *attached, const char *saved)
{
	g_autoptr(json_t)
		object = json_pack("{s:o?, s:o?}", "filter", attached ? json_text(attached) : NULL,
				   "saved", saved ? json_text(saved) : NULL);

	json_print(object);
}

static int show_filter(bool json)
{
	g_autofree char *attached = NULL, *saved = NULL;
	int err = binary_filter_get(data_dir_option, &attached, &saved);

	if (!err)
		(json ? print_json : print_text)(attached, saved);
	return err;
}

static int run_filter(const struct command *command, int argc, char **argv)
{
	gboolean clear = false, restore = false, json = false;
	const GOptionEntry options[] = {
		{ "clear", 0, 0, G_OPTION_ARG_NONE, &clear,
		  "Remove the filter, so that every binary matches", NULL },
		{ "restore", 0, 0, G_OPTION_ARG_NONE, &restore,
		  "Attach the filter that is saved in the data directory", NULL },
		{ "json", 0, 0, G_OPTION_ARG_NONE, &json,
		  "Print the attached filter and the saved filter as JSON", NULL },
		{},
	};
	int nr_changes, err = 0;

	argc = command_parse(command, argc, argv, 0, 1, options, NULL);
	nr_changes = argc + clear + restore;
	if (nr_changes > 1)
		return command_misuse(command, "give only one of REGEX, --clear and --restore");
	if (argc)
		err = binary_filter_set(data_dir_option, argv[0]);
	else if (clear)
		err = binary_filter_clear(data_dir_option);
	else if (restore)
		err = binary_filter_restore(data_dir_option);
	if (!err && (json || !nr_changes))
		err = show_filter(json);
	return exit_status(err);
}

COMMAND(filter, .name = "filter", .group = GROUP_CONTROL,
	.arguments = "[REGEX | --clear | --restore]",
	.summary = "Show, set or remove the regex that chooses which binaries to profile",
	.run = run_filter, .on_device = DEVICE_PASSED_ON);
