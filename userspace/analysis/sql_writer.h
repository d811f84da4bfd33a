/* SPDX-License-Identifier: GPL-2.0 */
/* Creates the tables of "query", and inserts rows. Documentation/query.md describes each column. */
#ifndef ANALYSIS_SQL_WRITER_H
#define ANALYSIS_SQL_WRITER_H

#include <sqlite3.h>

#include "util/util.h"

enum table {
	WINDOWS,
	THREADS,
	LOSSES,
	BINARIES,
	WINDOW_BINARIES,
	FUNCTIONS,
	RANGES,
	BRANCHES,
	CALLS,
	STACKS,
	REPORTS,
	NR_TABLES
};

struct sql_writer {
	sqlite3 *db;
	sqlite3_stmt *inserts[NR_TABLES];
	int err; /* the first error; no row is inserted after it */
};

void sql_writer_begin(struct sql_writer *writer, sqlite3 *db);
/* Returns the first error. */
int sql_writer_end(struct sql_writer *writer);

/*
 * Inserts a row. @types has one letter for each argument, and any further columns are NULL:
 *
 *	t	a string, or NULL
 *	n	a u64 count, which saturates at INT64_MAX
 *	a	a u64 address, which is stored as a signed number
 *	o	an optional u64 ID or address, where 0 is stored as NULL
 */
void sql_insert(struct sql_writer *writer, enum table table, const char *types, ...);

#endif /* ANALYSIS_SQL_WRITER_H */
