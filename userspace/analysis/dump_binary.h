/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a binary in the same way in the dump of a profile and of an .etmtrace file. */
#ifndef ANALYSIS_DUMP_BINARY_H
#define ANALYSIS_DUMP_BINARY_H

#include <stdio.h>

#include "profile/binary.h"

/* Prints the build ID, or else the size and time if known, and then the path and a newline. */
void dump_binary(const struct binary *binary, FILE *out);

#endif /* ANALYSIS_DUMP_BINARY_H */
