// SPDX-License-Identifier: GPL-2.0
#include "cli/calls_options.h"

#include "cli/values.h"

static struct {
	gboolean calls;
	char **threads;
	char *from;
	char *until;
	char *min_duration;
} flags;

const GOptionEntry calls_option[] = {
	{ "calls", 0, 0, G_OPTION_ARG_NONE, &flags.calls,
	  "Decode trace in order, and keep the call stack of each instruction", NULL },
	{},
};

const GOptionEntry call_selection_options[] = {
	{ "thread", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.threads,
	  "With --calls, keep only these threads", "TID[,...]" },
	{ "from", 0, 0, G_OPTION_ARG_FILENAME, &flags.from,
	  "With --calls, start at TIME, as call-trace prints it; +20ms counts from the first call",
	  "TIME" },
	{ "until", 0, 0, G_OPTION_ARG_FILENAME, &flags.until, "With --calls, stop at TIME",
	  "TIME" },
	{ "min-duration", 0, 0, G_OPTION_ARG_FILENAME, &flags.min_duration,
	  "With --calls, leave out calls shorter than TIME, such as 50us, or a number of instructions",
	  "TIME" },
	{},
};

bool calls_wanted(void)
{
	return flags.calls;
}

bool calls_selected(void)
{
	return flags.threads || flags.from || flags.until || flags.min_duration;
}

static int parse_threads(const struct command *command, struct call_options *options)
{
	static GArray *tids;

	for (char **list = flags.threads; list && *list; list++) {
		g_auto(GStrv) items = g_strsplit(**list ? *list : " ", ",", -1);

		options->tids = tids = tids ?: g_array_new(false, false, sizeof(u32));
		for (char **item = items; *item; item++) {
			u64 tid;

			if (parse_count(command, "--thread", *item, &tid))
				return EXIT_MISUSE;
			g_array_append_vals(tids, &(u32){ MIN(tid, UINT32_MAX) }, 1);
		}
	}
	return EXIT_SUCCESS;
}

static int parse_value(const struct command *command, const char *option, const char *text,
		       struct axis_value *value)
{
	g_autofree char *trimmed = text ? g_strstrip(g_strdup(text)) : NULL;
	const char *number;
	guint64 whole;

	if (!text)
		return EXIT_SUCCESS;
	value->option = option;
	value->is_relative = *trimmed == '+';
	number = trimmed + value->is_relative;
	value->can_be_instructions =
		g_ascii_string_to_unsigned(number, 10, 0, UINT64_MAX, &whole, NULL);
	value->instructions = value->can_be_instructions ? whole : 0;
	return parse_seconds(command, option, number, &value->nanoseconds);
}

int calls_parse_selection(const struct command *command, struct call_options *options)
{
	const struct axis_value *from = &options->from, *until = &options->until;
	int status = parse_threads(command, options);

	status = status ?: parse_value(command, "--from", flags.from, &options->from);
	status = status ?: parse_value(command, "--until", flags.until, &options->until);
	status = status ?:
			  parse_value(command, "--min-duration", flags.min_duration,
				      &options->min_duration);
	if (!status && from->option && until->option && from->is_relative == until->is_relative &&
	    from->nanoseconds > until->nanoseconds)
		return command_misuse(command, "--from must be before --until");
	return status;
}
