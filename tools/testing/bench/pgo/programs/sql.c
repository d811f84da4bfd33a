// SPDX-License-Identifier: GPL-2.0
/* Runs a script in SQLite, on a database in memory, and prints the rows that it returns. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

static int print_row(void *data, int nr_columns, char **values, char **names)
{
	for (int i = 0; i < nr_columns; i++)
		printf("%s%c", values[i] ?: "NULL", i + 1 < nr_columns ? '|' : '\n');
	return 0;
}

int main(int argc, char **argv)
{
	FILE *file = argc == 2 ? fopen(argv[1], "re") : NULL;
	char *script = NULL;
	size_t size = 0;
	sqlite3 *db;
	int failed;

	if (!file || getdelim(&script, &size, '\0', file) < 0) {
		fprintf(stderr, "usage: %s SCRIPT\n", argv[0]);
		return 2;
	}
	failed = sqlite3_open(":memory:", &db) || sqlite3_exec(db, script, print_row, NULL, NULL);
	if (failed)
		fprintf(stderr, "%s\n", sqlite3_errmsg(db));
	sqlite3_close(db);
	free(script);
	fclose(file);
	return failed;
}
