/* SPDX-License-Identifier: GPL-2.0 */
/* The SQL shell of "query", which takes SQL statements and dot commands such as ".tables". */
#ifndef CLI_QUERY_SHELL_H
#define CLI_QUERY_SHELL_H

#include "cli/query_print.h"

/*
 * Runs what standard input holds, until its end or ".quit". An error stops a script, but not a
 * session on a terminal.
 */
int query_shell_run_stdin(sqlite3 *db, enum row_style style);

/* Runs @text, which is either one dot command or SQL statements. May modify @text. */
int query_shell_run_argument(sqlite3 *db, char *text, enum row_style style);

#endif /* CLI_QUERY_SHELL_H */
