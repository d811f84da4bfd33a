/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Creates and expires reports: zip files of output/, each named by a version 1
 * UUID. Files in report/ with other names are left alone.
 */
#ifndef STORE_REPORT_H
#define STORE_REPORT_H

#include "store/report_files.h"

#define REPORT_SUFFIX ".zip"
#define OUTBOX_SEPARATOR "+"

/*
 * Creates a report, and sets @name to its name in @store, which the caller frees. If the report would
 * be empty, fails and says why, or for REPORT_UPLOAD sets @name to NULL. With @with_traces, the report
 * also has the held traces. The caller holds the output lock.
 */
int report_create(const struct store *store, const struct load_options *options,
		  enum report_kind kind, bool with_traces, char **name);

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
