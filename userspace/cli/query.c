// SPDX-License-Identifier: GPL-2.0
/* SQL over an input: one statement, or a shell. */
#include "cli/query_print.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/decode_options.h"
#include "input/input_list.h"
#include "export/output.h"

static const char *const style_names[NR_ROW_STYLES] = {
	[STYLE_TABLE] = "table",
	[STYLE_CSV] = "csv",
	[STYLE_JSON] = "json",
};

struct shell {
	sqlite3 *db;
	enum row_style style;
	bool quit;
};

static int set_style(struct shell *shell, const char *name)
{
	for (enum row_style style = 0; style < NR_ROW_STYLES; style++) {
		if (g_ascii_strcasecmp(name, style_names[style]))
			continue;
		shell->style = style;
		return 0;
	}
	return fail(EINVAL, ".mode takes table, csv or json, not '%s'", name);
}

static int print_schema(sqlite3 *db, const char *table)
{
	g_autoptr(sqlite3_stmt) statement = NULL;
	bool found = false;

	sqlite3_prepare_v2(db, "SELECT sql FROM sqlite_schema WHERE lower(?) IN ('', name)", -1,
			   &statement, NULL);
	sqlite3_bind_text(statement, 1, table, -1, SQLITE_STATIC);
	for (; sqlite3_step(statement) == SQLITE_ROW; found = true)
		printf("%s;\n", sqlite3_column_text(statement, 0));
	return found ? 0 : fail(ENOENT, "no such table: %s", table);
}

/* Those that people who know sqlite3 will try first. */
static int run_dot_command(struct shell *shell, char *line)
{
	const char *name = strsep(&line, " \t");
	const char *argument = line ? g_strstrip(line) : "";

	if (!g_ascii_strcasecmp(name, ".mode"))
		return set_style(shell, argument);
	if (!g_ascii_strcasecmp(name, ".schema"))
		return print_schema(shell->db, argument);
	if (!g_ascii_strcasecmp(name, ".tables"))
		return query_print(shell->db,
				   "SELECT name FROM sqlite_schema WHERE type != 'index'",
				   shell->style);
	if (!g_ascii_strcasecmp(name, ".quit") || !g_ascii_strcasecmp(name, ".exit"))
		shell->quit = true;
	else if (!g_ascii_strcasecmp(name, ".help"))
		puts("End each statement with ';'. Commands: .tables, .schema [TABLE], .mode table|csv|json, .quit");
	else
		return fail(EINVAL, "unknown command '%s': try .help", name);
	return 0;
}

/* Nothing but blanks and comments: a semicolon before it would still be the last token. */
static bool is_blank(const char *sql)
{
	g_autofree char *after_end = g_strconcat(";", sql, NULL);

	return sqlite3_complete(after_end);
}

static int take_line(struct shell *shell, GString *pending, char *line)
{
	int err;

	if (line[strspn(line, " \t")] == '.' && is_blank(pending->str))
		return run_dot_command(shell, g_strstrip(line));
	g_string_append(pending, line);
	/* Only a line with a semicolon, or the end of a comment, can complete it. */
	if (!strpbrk(line, ";/") || !sqlite3_complete(pending->str))
		return 0;
	err = query_print(shell->db, pending->str, shell->style);
	g_string_truncate(pending, 0);
	return err;
}

/* A script stops at its first error. A person just tries again. */
static int run_shell(struct shell *shell)
{
	g_autoptr(GString) pending = g_string_new(NULL);
	bool interactive = isatty(STDIN_FILENO);
	g_autofree char *line = NULL;
	size_t size = 0;
	int err = 0;

	if (interactive)
		run_dot_command(shell, (char[]){ ".help" });
	while (!shell->quit && (interactive || !err)) {
		ssize_t len;

		fflush(stdout);
		if (interactive)
			fputs(is_blank(pending->str) ? "sql> " : "...> ", stderr);
		len = getline(&line, &size, stdin);
		if (len < 0)
			return query_print(shell->db, pending->str, shell->style);
		if (strlen(line) != (size_t)len)
			return fail(EINVAL, "standard input is not SQL: it is binary, or UTF-16");
		err = take_line(shell, pending, line + byte_order_mark_size(line));
	}
	return interactive ? 0 : err;
}

static int save(sqlite3 *db, const char *path)
{
	sqlite3_int64 size;
	u8 *bytes = sqlite3_serialize(db, "main", &size, 0);
	int err = bytes ? output_write(path, bytes, size) : fail(ENOMEM, "%s: out of memory", path);

	sqlite3_free(bytes);
	return err;
}

static int query(const GArray *inputs, const struct load_options *options, const char *sql,
		 const char *output, enum row_style style)
{
	g_autoptr(sqlite3) db = NULL;
	int err;

	/* With no name it spills to a temporary file once it outgrows its cache. */
	if (sqlite3_open("", &db))
		return fail(EIO, "cannot make a database: %s", sqlite3_errmsg(db));
	err = sql_tables_load(db, inputs, options);
	if (!err && sql && sql[0] == '.')
		err = run_dot_command(&(struct shell){ db, style, false }, (char *)sql);
	else if (!err && sql)
		err = query_print(db, sql, style);
	if (err)
		return err;
	if (output)
		return save(db, output);
	return sql ? 0 : run_shell(&(struct shell){ db, style, false });
}

static int run_query(const struct command *command, int argc, char **argv)
{
	gboolean csv = false, json = false;
	g_autofree char *output = NULL;
	const GOptionEntry options[] = {
		{ "csv", 0, 0, G_OPTION_ARG_NONE, &csv, "Print CSV, with a header", NULL },
		{ "json", 0, 0, G_OPTION_ARG_NONE, &json, "Print a JSON array of rows", NULL },
		{ "out", 'o', 0, G_OPTION_ARG_FILENAME, &output,
		  "Save the tables as an SQLite database, and start no shell", "FILE" },
		{},
	};
	g_autoptr(GArray) inputs = inputs_new();
	struct load_options load = {};
	int status;

	command_parse(command, argc, argv, 1, 2, options, decoding_options, NULL);
	if (csv && json)
		return command_misuse(command, "choose one of --csv and --json");
	if (inputs_add_list(inputs, argv[0], 1))
		return EXIT_FAILURE;
	if (!inputs->len)
		return command_misuse(command, "expected %s", command->arguments);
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
	.summary = "Run SQL over a trace, a profile or a report", .run = run_query);
