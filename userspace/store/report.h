/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Creates and expires reports: zip files of output/, each named by a version 1
 * UUID. Files in report/ with other names are left alone.
 */
#ifndef STORE_REPORT_H
#define STORE_REPORT_H

#include "load/load.h"
#include "store/store.h"

#define REPORT_SUFFIX ".zip"

/*
 * Creates a report, and sets @uuid to its name, which the caller frees. Fails,
 * saying why, if it would be empty. With @with_traces, the report also has the
 * held traces. The caller holds the output lock.
 */
int report_create(const struct store *store, const struct load_options *options, bool with_traces,
		  char **uuid);

/*
 * Removes the temporary files of an interrupted report_create(). The caller holds
 * the output lock.
 */
void report_remove_staged(const struct store *store);

/* Allocates an array of struct store_file. Each mtime is the time in the report's UUID. */
int report_list(const struct store *store, GArray **reports);

/*
 * Removes the reports that are older than 14 days. Sets @next, unless it is NULL,
 * to the time when the next report expires, or to INT64_MAX if none is left.
 */
int report_expire(const struct store *store, s64 *next);

#endif /* STORE_REPORT_H */
