/* SPDX-License-Identifier: GPL-2.0 */
/* Support for the fuzz targets. The helper's messages appear only if $FUZZ_VERBOSE is set. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "input/input.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Returns the path of an in-memory file that holds @data until the next call. */
const char *fuzz_file(const void *data, size_t size);

/* Reads each capture's trace and mappings as a decoder would, and asserts their invariants. */
extern const struct input_reader fuzz_reader;

/* Decodes a file, and exports the profile in formats that symbolise its call stacks. */
void fuzz_decode(const char *path);

#endif /* FUZZ_FUZZ_H */
