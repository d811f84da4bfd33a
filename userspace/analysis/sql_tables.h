/* SPDX-License-Identifier: GPL-2.0 */
/* Loads inputs into the SQL tables of "profcollectctl query". */
#ifndef ANALYSIS_SQL_TABLES_H
#define ANALYSIS_SQL_TABLES_H

#include <sqlite3.h>

#include "load/load.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/*
 * Creates a temporary database, and fills its tables from @inputs, an array of
 * struct weighted_input whose weights are ignored. The table of calls is filled only if @options keep
 * calling contexts. The caller closes *@db, even after a failure.
 */
int sql_tables_open(GArray *inputs, const struct load_options *options, sqlite3 **db);

/* Writes @db to @path as an SQLite database file, which appears complete or not at all. */
int sql_tables_save(sqlite3 *db, const char *path);

#endif /* ANALYSIS_SQL_TABLES_H */
