/* SPDX-License-Identifier: GPL-2.0 */
/* "inject --output text": an input as it is stored, for people to read. */
#ifndef ANALYSIS_DUMP_H
#define ANALYSIS_DUMP_H

#include <stdio.h>

#include "util/input_file.h"
#include "profile/binary.h"

/* The records of an .etmtrace file, the entries of a profile, or the chunks of other trace. */
int list_input(const char *path, FILE *out);
int list_records(struct input_file *file, FILE *out);
/* Ends a line with what names @binary. */
void list_binary(const struct binary *binary, FILE *out);

#endif /* ANALYSIS_DUMP_H */
