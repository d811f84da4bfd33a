// SPDX-License-Identifier: GPL-2.0
/* The "query" command. */
#include "cli/calls_options.h"
#include "cli/decode_options.h"
#include "cli/query_shell.h"
#include "export/output.h"
#include "input/input_list.h"

/* @sql and @output may be NULL. If both are, statements are read from standard input. */
static int query(GArray *inputs, const struct load_options *options, char *sql, const char *output,
		 enum row_style style)
{
	g_autoptr(sqlite3) db = NULL;
	int err = sql_tables_open(inputs, options, &db);

	if (!err && sql)
		err = query_shell_run_argument(db, sql, style);
	if (err)
		return err;
	if (output)
		return sql_tables_save(db, output);
	return sql ? 0 : query_shell_run_stdin(db, style);
}

static int run_query(const struct command *command, int argc, char **argv)
{
	gboolean csv = false, json = false;
	g_autofree char *output = NULL;
	const GOptionEntry options[] = {
		{ "csv", 0, 0, G_OPTION_ARG_NONE, &csv, "Print the rows as CSV, with a header line",
		  NULL },
		{ "json", 0, 0, G_OPTION_ARG_NONE, &json,
		  "Print the rows as a JSON array of objects", NULL },
		{ "out", 'o', 0, G_OPTION_ARG_FILENAME, &output,
		  "Save the tables in FILE as an SQLite database, instead of starting a shell",
		  "FILE" },
		{},
	};
	g_autoptr(GArray) inputs = inputs_new();
	struct load_options load = {};
	int status;

	command_parse(command, argc, argv, 1, 2, options, calls_option, call_selection_options,
		      decoding_options, NULL);
	if (calls_selected() && !calls_wanted())
		return command_misuse(command,
				      "--thread, --from, --until and --min-duration need --calls");
	if (calls_parse_selection(command, &load.calls))
		return EXIT_MISUSE;
	load.calls.keeps_contexts = calls_wanted();
	if (csv && json)
		return command_misuse(command, "choose one of --csv and --json");
	if (!argv[0][strspn(argv[0], ",")])
		return command_misuse(command, "expected %s", command->arguments);
	if (inputs_add_list(inputs, argv[0], 1) || inputs_require(inputs))
		return EXIT_FAILURE;
	if (output && (inputs_check_overwrite(inputs, output) || output_check(output)))
		return EXIT_FAILURE;
	status = decoding_setup(command, &load);
	if (status)
		return status;
	status = exit_status(query(inputs, &load, argv[1], output,
				   csv	? STYLE_CSV :
				   json ? STYLE_JSON :
					  STYLE_TABLE));
	images_free(load.images);
	return status;
}

COMMAND(query, .name = "query", .group = GROUP_ANALYSE, .arguments = "INPUT[,...] [SQL]",
	.summary = "Run SQL over trace files, profiles or reports", .run = run_query);
