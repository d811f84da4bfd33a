/* SPDX-License-Identifier: GPL-2.0 */
/* Runs SQL statements and prints their rows. */
#ifndef CLI_QUERY_PRINT_H
#define CLI_QUERY_PRINT_H

#include "analysis/sql_tables.h"

enum row_style { STYLE_TABLE, STYLE_CSV, STYLE_JSON, NR_ROW_STYLES };

/* Runs each statement of @sql and prints its rows. Stops at the first statement that fails. */
int query_print(sqlite3 *db, const char *sql, enum row_style style);

#endif /* CLI_QUERY_PRINT_H */
