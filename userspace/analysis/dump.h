/* SPDX-License-Identifier: GPL-2.0 */
/* Prints an input as it is stored, for people to read. This is "inject --output text". */
#ifndef ANALYSIS_DUMP_H
#define ANALYSIS_DUMP_H

#include <stdio.h>

/* Prints the records of an .etmtrace file, the counts of a profile, or the chunks of other trace. */
int dump_input(const char *path, FILE *out);

#endif /* ANALYSIS_DUMP_H */
