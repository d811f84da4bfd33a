/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a profile as a branch list, the format in which profiles are stored. */
#ifndef EXPORT_BRANCH_LIST_H
#define EXPORT_BRANCH_LIST_H

#include "export/options.h"

/*
 * Writes simpleperf's legacy branch list, with the rest of the profile in fields that
 * simpleperf skips. Needs no binaries. The caller checks @out for write errors.
 */
void branch_list_write(const struct profile *profile, FILE *out);

/* Like branch_list_write(), but @options can omit our own fields, or compress the output. */
int branch_list_export(const struct profile *profile, const struct export_options *options,
		       FILE *out);

#endif /* EXPORT_BRANCH_LIST_H */
