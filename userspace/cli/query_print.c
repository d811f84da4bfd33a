// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>

#include "cli/query_print.h"
#include "util/json.h"

/*
 * print_table(), print_csv() and print_json() each take the result of the first sqlite3_step() as
 * @code, step through the remaining rows, and return the result of the last step.
 */

static const char *column_text(sqlite3_stmt *statement, int column)
{
	return (const char *)sqlite3_column_text(statement, column);
}

static bool column_is_number(sqlite3_stmt *statement, int column)
{
	int type = sqlite3_column_type(statement, column);

	return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

struct column {
	size_t width;
	bool numeric;
};

/* How many terminal columns the valid UTF-8 in @text takes. */
static size_t display_width(const char *text)
{
	size_t width = 0;

	for (; *text; text = g_utf8_next_char(text)) {
		gunichar c = g_utf8_get_char(text);

		width += g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
	}
	return width;
}

static void add_cell(GPtrArray *cells, struct column *column, const char *text)
{
	char *cell = printable(text ?: "NULL");

	column->width = MAX(column->width, display_width(cell));
	g_ptr_array_add(cells, cell);
}

static void print_cell(const struct column *column, const char *text, bool last)
{
	int padding = (int)(column->width - display_width(text));

	printf("%*s%s%*s%s", column->numeric ? padding : 0, "", text,
	       column->numeric || last ? 0 : padding, "", last ? "\n" : "  ");
}

static int print_table(sqlite3_stmt *statement, int nr_columns, int code)
{
	g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
	g_autofree struct column *columns = g_new0(struct column, nr_columns);

	for (int i = 0; i < nr_columns; i++)
		add_cell(cells, &columns[i], sqlite3_column_name(statement, i));
	/* Reserve a row for the dashes under the header, whose widths are not known yet. */
	for (int i = 0; i < nr_columns; i++)
		g_ptr_array_add(cells, NULL);
	for (; code == SQLITE_ROW; code = sqlite3_step(statement)) {
		for (int i = 0; i < nr_columns; i++) {
			columns[i].numeric |= column_is_number(statement, i);
			add_cell(cells, &columns[i], column_text(statement, i));
		}
	}
	for (int i = 0; i < nr_columns; i++)
		cells->pdata[nr_columns + i] = g_strnfill(columns[i].width, '-');
	for (guint i = 0; code == SQLITE_DONE && i < cells->len; i++)
		print_cell(&columns[i % nr_columns], cells->pdata[i], (i + 1) % nr_columns == 0);
	return code;
}

/*
 * Prints NULL as an empty field, and the empty string as a pair of quotes. Text that a spreadsheet
 * would run as a formula gets an apostrophe before it.
 */
static void print_csv_field(const char *text, bool is_number, bool terminal, bool last)
{
	bool is_formula = text && !is_number && strspn(text + strspn(text, " "), "=+-@\t\r");
	g_autofree char *marked = is_formula ? g_strconcat("'", text, NULL) : NULL;
	g_autofree char *safe = text && terminal ? printable(marked ?: text) : NULL;

	text = safe ?: marked ?: text;
	if (text && text[0] && !strpbrk(text, "\",\r\n")) {
		fputs(text, stdout);
	} else if (text) {
		g_autoptr(GString) quoted = g_string_new(text);

		g_string_replace(quoted, "\"", "\"\"", 0);
		printf("\"%s\"", quoted->str);
	}
	putchar(last ? '\n' : ',');
}

static int print_csv(sqlite3_stmt *statement, int nr_columns, int code)
{
	bool terminal = isatty(STDOUT_FILENO);

	for (int i = 0; i < nr_columns; i++)
		print_csv_field(sqlite3_column_name(statement, i), false, terminal,
				i + 1 == nr_columns);
	for (; code == SQLITE_ROW; code = sqlite3_step(statement)) {
		for (int i = 0; i < nr_columns; i++) {
			/* Reading the text may change the type. */
			bool number = column_is_number(statement, i);

			print_csv_field(column_text(statement, i), number, terminal,
					i + 1 == nr_columns);
		}
	}
	return code;
}

static json_t *column_to_json(sqlite3_stmt *statement, int column)
{
	switch (sqlite3_column_type(statement, column)) {
	case SQLITE_NULL:
		return json_null();
	case SQLITE_INTEGER:
		return json_integer(sqlite3_column_int64(statement, column));
	case SQLITE_FLOAT:
		/* JSON has no infinity. */
		return json_real(sqlite3_column_double(statement, column)) ?: json_null();
	default:
		return json_text(column_text(statement, column) ?: "");
	}
}

static json_t *row_to_json(sqlite3_stmt *statement, int nr_columns)
{
	json_t *row = json_object();

	for (int i = 0; i < nr_columns; i++) {
		g_autofree char *name = g_utf8_make_valid(sqlite3_column_name(statement, i), -1);
		g_autofree char *key = g_strdup(name);

		/* A join can repeat a column name. Number repeats as SQLite does in a subquery. */
		for (int n = 1; json_object_get(row, key); n++) {
			g_free(key);
			key = g_strdup_printf("%s:%d", name, n);
		}
		json_object_set_new(row, key, column_to_json(statement, i));
	}
	return row;
}

static int print_json(sqlite3_stmt *statement, int nr_columns, int code)
{
	putchar('[');
	for (bool first = true; code == SQLITE_ROW; code = sqlite3_step(statement), first = false) {
		g_autoptr(json_t) row = row_to_json(statement, nr_columns);

		fputs(first ? "" : ",\n ", stdout);
		json_dumpf(row, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
	}
	puts("]");
	return code;
}

int query_print(sqlite3 *db, const char *sql, enum row_style style)
{
	static int (*const printers[NR_ROW_STYLES])(sqlite3_stmt *statement, int nr_columns,
						    int code) = {
		[STYLE_TABLE] = print_table,
		[STYLE_CSV] = print_csv,
		[STYLE_JSON] = print_json,
	};

	while (*sql) {
		g_autoptr(sqlite3_stmt) statement = NULL;
		int code;

		if (sqlite3_prepare_v2(db, sql, -1, &statement, &sql))
			return fail(EINVAL, "SQL: %s", sqlite3_errmsg(db));
		if (!statement)
			continue;
		code = sqlite3_step(statement);
		if (sqlite3_column_count(statement) && (code == SQLITE_ROW || code == SQLITE_DONE))
			code = printers[style](statement, sqlite3_column_count(statement), code);
		if (code != SQLITE_DONE)
			return fail(EINVAL, "SQL: %s", sqlite3_errmsg(db));
	}
	return 0;
}
