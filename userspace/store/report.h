/* SPDX-License-Identifier: GPL-2.0 */
/* Reports: zips of output/, each named by a version 1 UUID. Other files there are left alone. */
#ifndef STORE_REPORT_H
#define STORE_REPORT_H

#include "load/load.h"
#include "store/store.h"

#define REPORT_SUFFIX ".zip"

/* Needs journal_lock_output(). Fails, saying why, unless some profile holds a count. */
int report_create(const struct store *store, const struct load_options *options, char **uuid);

/* Removes what an interrupted report_create() left. Needs the same lock. */
void report_remove_staged(const struct store *store);

/* An array of struct store_file, whose times are those in their names. */
int report_list(const struct store *store, GArray **reports);

/* Removes those that are too old. @next, if given, is when another will be, or INT64_MAX. */
int report_expire(const struct store *store, s64 *next);

#endif /* STORE_REPORT_H */
