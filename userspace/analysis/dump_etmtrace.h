/* SPDX-License-Identifier: GPL-2.0 */
/* Prints an .etmtrace file: a line for each record, and under that a line for each entry. */
#ifndef ANALYSIS_DUMP_ETMTRACE_H
#define ANALYSIS_DUMP_ETMTRACE_H

#include <stdio.h>

#include "util/input_file.h"

/* Damage is not an error. Malformed entries are printed as far as they can be parsed. */
int dump_etmtrace(struct input_file *file, FILE *out);

#endif /* ANALYSIS_DUMP_ETMTRACE_H */
