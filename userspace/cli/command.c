// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"

#include <stdio.h>
#include <unistd.h>

#include "remote/device.h"
#include "remote/transport.h"

char *data_dir_option, *device_option;

static const GOptionEntry device_options[] = {
	{ "device", 0, 0, G_OPTION_ARG_FILENAME, &device_option,
	  "Run on " DEVICE_FORMS ", and leave the files on this machine", "DEVICE" },
	{},
};

static const GOptionEntry common_options[] = {
	{ "data-dir", 0, 0, G_OPTION_ARG_FILENAME, &data_dir_option,
	  "Use DIR as the data directory, which holds trace files, profiles and reports", "DIR" },
	{},
};

int command_misuse(const struct command *command, const char *format, ...)
{
	g_autofree char *problem = NULL;
	va_list args;

	va_start(args, format);
	problem = g_strdup_vprintf(format, args);
	va_end(args);
	pr_err("%s: %s", command->name, problem);
	g_printerr("Try 'profcollectctl %s --help'.\n", command->name);
	return EXIT_MISUSE;
}

void command_print_path(const char *path)
{
	g_autofree char *text = printable(path);

	puts(text);
}

/* Adds to @value_options both spellings of each option in @table that takes a value. */
static void add_value_options(GPtrArray *value_options, const GOptionEntry *table)
{
	for (; table->long_name; table++) {
		if (table->arg == G_OPTION_ARG_NONE || table->flags & G_OPTION_FLAG_NO_ARG)
			continue;
		g_ptr_array_add(value_options, g_strconcat("--", table->long_name, NULL));
		if (table->short_name)
			g_ptr_array_add(value_options, g_strdup_printf("-%c", table->short_name));
	}
}

static bool takes_value(GPtrArray *value_options, const char *word)
{
	return g_ptr_array_find_with_equal_func(value_options, word, g_str_equal, NULL);
}

/*
 * Returns a NULL-terminated copy of @argv in which a word such as "-j1" is split into "-j" and
 * "1". GLib would otherwise read that word as the two options -j and -1.
 */
static GPtrArray *split_short_options(int argc, char **argv, GPtrArray *value_options)
{
	GPtrArray *words = g_ptr_array_new();
	bool options_ended = false, is_value = false;

	for (int i = 0; i < argc; i++) {
		g_autofree char *start = g_strndup(argv[i], 2);
		bool may_be_option = !options_ended && !is_value;
		char *word = argv[i];

		options_ended |= may_be_option && !strcmp(word, "--");
		is_value = may_be_option && takes_value(value_options, word);
		if (may_be_option && !is_value && takes_value(value_options, start)) {
			g_ptr_array_add(words, (void *)g_intern_string(start));
			word += 2;
		}
		g_ptr_array_add(words, word);
	}
	g_ptr_array_add(words, NULL);
	return words;
}

/*
 * Copies the positional arguments to @argv, and returns their number. @words is what GLib left
 * after parsing, which includes the program's name and sometimes the "--" that ended the options.
 */
static int copy_arguments(char **argv, int nr_words, char **words)
{
	bool options_ended = false;
	int kept = 0;

	for (int i = 1; i < nr_words; i++) {
		if (!options_ended && !strcmp(words[i], "--"))
			options_ended = true;
		else
			argv[kept++] = words[i];
	}
	argv[kept] = NULL;
	return kept;
}

/* Returns a NULL-terminated copy of @words that lacks --device and its value. */
static GPtrArray *without_device(const GPtrArray *words, GPtrArray *value_options)
{
	GPtrArray *kept = g_ptr_array_new();
	bool options_ended = false;

	for (guint i = 0; words->pdata[i];) {
		const char *word = words->pdata[i];
		guint end =
			i + 1 +
			(!options_ended && takes_value(value_options, word) && words->pdata[i + 1]);
		bool is_device = !options_ended && (g_str_equal(word, "--device") ||
						    g_str_has_prefix(word, "--device="));

		options_ended |= g_str_equal(word, "--");
		for (; i < end; i++)
			if (!is_device)
				g_ptr_array_add(kept, words->pdata[i]);
	}
	g_ptr_array_add(kept, NULL);
	return kept;
}

/* Returns only if the command is to go on. */
static void apply_device(const struct command *command, const GPtrArray *remote_words)
{
	const struct device_request request = {
		.device = device_option,
		.command = (const char *const *)remote_words->pdata,
		.files = command->result_file ? FILES_LAST_LINE : FILES_NONE,
		.dir = ".",
		.patterns = (const char *[]){ command->result_file, NULL },
		.fetched = command_print_path,
	};
	char **transport = transport_command(device_option, request.command);
	int status;

	if (!transport)
		exit(command_misuse(command, "--device takes " DEVICE_FORMS));
	g_strfreev(transport);
	if (command->on_device == DEVICE_BY_ITSELF)
		return;
	/* Do not have the device do work whose result cannot be kept. */
	status = command->result_file && access(".", W_OK) ?
			 fail_errno("cannot write to the current directory") :
			 device_run(&request);
	exit(status < 0 ? EXIT_FAILURE : status);
}

int command_parse(const struct command *command, int argc, char **argv, int min, int max, ...)
{
	g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
	g_autofree char *name = g_strconcat("profcollectctl ", command->name, NULL);
	g_autoptr(GPtrArray) value_options = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) words = NULL, remote_words = NULL;
	g_autoptr(GError) error = NULL;
	const GOptionEntry *table;
	char **rest;
	va_list tables;

	g_set_prgname(name);
	g_option_context_set_summary(context, command->summary);
	va_start(tables, max);
	while ((table = va_arg(tables, const GOptionEntry *))) {
		g_option_context_add_main_entries(context, table, NULL);
		add_value_options(value_options, table);
	}
	va_end(tables);
	g_option_context_add_main_entries(context, common_options, NULL);
	add_value_options(value_options, common_options);
	if (command->on_device) {
		g_option_context_add_main_entries(context, device_options, NULL);
		add_value_options(value_options, device_options);
	}

	words = split_short_options(argc, argv, value_options);
	remote_words = without_device(words, value_options);
	argc = words->len - 1;
	rest = (char **)words->pdata;
	if (!g_option_context_parse(context, &argc, &rest, &error))
		exit(command_misuse(command, "%s", error->message));
	argc = copy_arguments(argv, argc, rest);
	if (argc < min)
		exit(command_misuse(command, "expected %s", command->arguments));
	if (max >= 0 && argc > max)
		exit(command_misuse(command, "unexpected argument '%s'", argv[max]));
	if (device_option)
		apply_device(command, remote_words);
	return argc;
}
