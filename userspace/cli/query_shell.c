// SPDX-License-Identifier: GPL-2.0
#include "cli/query_shell.h"

#include <stdio.h>
#include <unistd.h>

static const char *const style_names[NR_ROW_STYLES] = {
	[STYLE_TABLE] = "table",
	[STYLE_CSV] = "csv",
	[STYLE_JSON] = "json",
};

#define STATEMENT_MIB_MAX 16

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

/* Implements the few dot commands that users of the sqlite3 shell are likely to try first. */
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

/*
 * Whether @sql holds only white space and comments. In that case a semicolon that is put before
 * @sql is the last token, which sqlite3_complete() detects.
 */
static bool is_blank(const char *sql)
{
	g_autofree char *after_semicolon = g_strconcat(";", sql, NULL);

	return sqlite3_complete(after_semicolon);
}

/* Runs @line if it is a dot command. Otherwise adds it to @pending, and runs that if complete. */
static int handle_line(struct shell *shell, GString *pending, char *line)
{
	int err;

	if (line[strspn(line, " \t")] == '.' && is_blank(pending->str))
		return run_dot_command(shell, g_strstrip(line));
	g_string_append(pending, line);
	/* Only a line with a semicolon, or the end of a comment, can complete a statement. */
	if (!strpbrk(line, ";/") || !sqlite3_complete(pending->str))
		return 0;
	err = query_print(shell->db, pending->str, shell->style);
	g_string_truncate(pending, 0);
	return err;
}

/* Leaves @line empty at the end of the input. @pending counts towards the limit too. */
static int read_line(GString *line, const GString *pending)
{
	int c = 0;

	g_string_truncate(line, 0);
	while (c != '\n' && (c = getchar()) != EOF) {
		if (!c)
			return fail(EINVAL, "standard input is not SQL: it is binary, or UTF-16");
		if (pending->len + line->len >= STATEMENT_MIB_MAX << 20)
			return fail(EFBIG, "standard input: a statement may have at most %d MiB",
				    STATEMENT_MIB_MAX);
		g_string_append_c(line, (char)c);
	}
	return 0;
}

int query_shell_run_stdin(sqlite3 *db, enum row_style style)
{
	struct shell shell = { .db = db, .style = style };
	g_autoptr(GString) pending = g_string_new(NULL);
	bool interactive = isatty(STDIN_FILENO);
	g_autoptr(GString) line = g_string_new(NULL);
	int err = 0;

	if (interactive)
		run_dot_command(&shell, (char[]){ ".help" });
	while (!shell.quit && (interactive || !err)) {
		fflush(stdout);
		if (interactive)
			fputs(is_blank(pending->str) ? "sql> " : "...> ", stderr);
		err = read_line(line, pending);
		if (err || !line->len)
			return err ?: query_print(db, pending->str, shell.style);
		err = handle_line(&shell, pending, line->str + byte_order_mark_size(line->str));
	}
	return interactive ? 0 : err;
}

int query_shell_run_argument(sqlite3 *db, char *text, enum row_style style)
{
	struct shell shell = { .db = db, .style = style };

	return text[0] == '.' ? run_dot_command(&shell, text) : query_print(db, text, style);
}
