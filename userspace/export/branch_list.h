/* SPDX-License-Identifier: GPL-2.0 */
#ifndef EXPORT_BRANCH_LIST_H
#define EXPORT_BRANCH_LIST_H

#include "export/options.h"

/*
 * Writes simpleperf's legacy branch list, with the rest of the profile in
 * fields that simpleperf skips. Needs no binary. The caller checks @out.
 */
void branch_list_write(const struct profile *profile, FILE *out);

/* The same, or what @options ask for instead. */
int branch_list_export(const struct profile *profile, const struct export_options *options,
		       FILE *out);

#endif /* EXPORT_BRANCH_LIST_H */
