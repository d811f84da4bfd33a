/* SPDX-License-Identifier: GPL-2.0 */
/* Loads inputs into the SQL tables of "profcollectctl query". */
#ifndef ANALYSIS_SQL_TABLES_H
#define ANALYSIS_SQL_TABLES_H

#include <sqlite3.h>

#include "load/load.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* Creates the tables in the empty @db, and fills them from @inputs, of struct weighted_input. */
int sql_tables_load(sqlite3 *db, const GArray *inputs, const struct load_options *options);

#endif /* ANALYSIS_SQL_TABLES_H */
