// SPDX-License-Identifier: GPL-2.0
#include "analysis/sql_writer.h"

static const struct {
	const char *name;
	const char *columns;
} tables[NR_TABLES] = {
	[WINDOWS] = { "windows",
		      "id INTEGER PRIMARY KEY, input TEXT, kind TEXT, trace_bytes INT, "
		      "instructions INT, samples INT, duration_ns INT, untraced_ns INT, "
		      "number INT, trigger TEXT, provider TEXT, pid INT, time_ns INT, realtime_ns INT" },
	[THREADS] = { "threads", "window_id INT, tid INT, pid INT, name TEXT, instructions INT" },
	[LOSSES] = { "losses", "window_id INT, cause TEXT, count INT, advice TEXT, "
			       "time_ns INT, duration_ns INT" },
	[BINARIES] = { "binaries", "id INTEGER PRIMARY KEY, path TEXT, name TEXT, build_id TEXT, "
				   "instructions INT, taken_branches INT, samples INT" },
	[WINDOW_BINARIES] = { "window_binaries",
			      "window_id INT, binary_id INT, instructions INT, samples INT" },
	[FUNCTIONS] = { "functions",
			"id INTEGER PRIMARY KEY, binary_id INT, name TEXT, symbol TEXT, "
			"address INT, size INT, instructions INT, samples INT" },
	[RANGES] = { "ranges", "binary_id INT, function_id INT, first INT, last INT, ending TEXT, "
			       "count INT, instructions INT" },
	[BRANCHES] = { "branches", "binary_id INT, kind TEXT, source INT, source_function_id INT, "
				   "target INT, target_function_id INT, count INT" },
	[CALLS] = { "calls",
		    "id INTEGER PRIMARY KEY, parent_id INT, thread INT, pid INT, "
		    "thread_name TEXT, function TEXT, binary TEXT, caller TEXT, depth INT, "
		    "start INT, duration INT, unit TEXT, complete INT" },
	[STACKS] = { "stacks", "id INTEGER PRIMARY KEY, parent_id INT, process TEXT, pid INT, "
			       "function TEXT, binary TEXT, caller TEXT, depth INT, inlined INT, "
			       "samples INT, total_samples INT, instructions INT, "
			       "total_instructions INT" },
	[REPORTS] = { "reports",
		      "input TEXT, device TEXT, build TEXT, sequence INT, created_ns INT, "
		      "first_window_ns INT, last_window_ns INT, windows INT, "
		      "counted_windows INT, counted_instructions INT" },
};

/*
 * A process takes the name of its main thread or, if that thread has no row, of its busiest
 * thread. SQLite takes the bare column "name" from the row that max() selects.
 */
static const char views[] =
	"CREATE VIEW processes AS SELECT window_id, pid, name, threads, instructions FROM ("
	"SELECT window_id, pid, name, count(DISTINCT tid) AS threads, "
	"sum(instructions) AS instructions, max((tid = pid) * 1e19 + instructions) "
	"FROM threads WHERE pid NOT NULL GROUP BY window_id, pid)";

static void check_sqlite(struct sql_writer *writer, bool ok)
{
	if (!ok && !writer->err)
		writer->err = fail(EIO, "cannot fill the tables: %s", sqlite3_errmsg(writer->db));
}

static void bind_value(sqlite3_stmt *statement, int column, char type, va_list *args)
{
	const char *text = type == 't' ? va_arg(*args, const char *) : NULL;
	u64 number = type == 't' ? 0 : va_arg(*args, u64);

	if (text)
		sqlite3_bind_text(statement, column, g_utf8_make_valid(text, -1), -1, g_free);
	else if (type == 'a' || (type == 'o' && number))
		sqlite3_bind_int64(statement, column, (s64)number);
	else if (type == 'n')
		sqlite3_bind_int64(statement, column, (s64)MIN(number, INT64_MAX));
}

void sql_insert(struct sql_writer *writer, enum table table, const char *types, ...)
{
	sqlite3_stmt *statement = writer->inserts[table];
	va_list args;

	if (writer->err)
		return;
	sqlite3_reset(statement);
	sqlite3_clear_bindings(statement);
	va_start(args, types);
	for (int i = 0; types[i]; i++)
		bind_value(statement, i + 1, types[i], &args);
	va_end(args);
	check_sqlite(writer, sqlite3_step(statement) == SQLITE_DONE);
}

/* Creates @table, and prepares its INSERT statement. */
static void create_table(struct sql_writer *writer, enum table table)
{
	g_autofree char *sql =
		g_strdup_printf("CREATE TABLE %s (%s)", tables[table].name, tables[table].columns);
	g_autoptr(GString) row = g_string_new(NULL);

	g_string_printf(row, "INSERT INTO %s VALUES (?", tables[table].name);
	for (const char *at = tables[table].columns; (at = strchr(at, ',')); at++)
		g_string_append(row, ", ?");
	g_string_append_c(row, ')');
	check_sqlite(writer, !sqlite3_exec(writer->db, sql, NULL, NULL, NULL) &&
				     !sqlite3_prepare_v2(writer->db, row->str, -1,
							 &writer->inserts[table], NULL));
}

void sql_writer_begin(struct sql_writer *writer, sqlite3 *db)
{
	*writer = (struct sql_writer){ .db = db };
	check_sqlite(writer, !sqlite3_exec(db, "BEGIN", NULL, NULL, NULL));
	for (int table = 0; table < NR_TABLES; table++)
		create_table(writer, table);
	check_sqlite(writer, !sqlite3_exec(db, views, NULL, NULL, NULL));
}

int sql_writer_end(struct sql_writer *writer)
{
	for (int table = 0; table < NR_TABLES; table++)
		sqlite3_finalize(writer->inserts[table]);
	check_sqlite(writer, !sqlite3_exec(writer->db, "COMMIT", NULL, NULL, NULL));
	return writer->err;
}
