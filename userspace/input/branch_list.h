/* SPDX-License-Identifier: GPL-2.0 */
/* Reads stored profiles: profcollect's own, and Android's branch lists in every container. */
#ifndef INPUT_BRANCH_LIST_H
#define INPUT_BRANCH_LIST_H

#include "input/input_reader.h"
#include "profile/stored.h"
#include "util/input_file.h"

/*
 * A legacy branch list starts with the protobuf key and length of field 1, whose
 * value is the magic string. The framed container starts with the bare magic
 * string.
 */
#define LEGACY_START "\x0a\x18" BRANCH_LIST_MAGIC
#define ZSTD_START "\x28\xb5\x2f\xfd"

/* Returns whether @path is a file that starts like a branch list, not in zstd. Prints nothing. */
bool is_branch_list_file(const char *path);
/*
 * Parses a branch list in memory into a new profile, which the caller frees.
 * Android's entries are kept as atom runs. @name is used in error messages.
 */
int branch_list_parse(const char *name, const void *data, size_t size, struct profile **profile);
int branch_list_read(struct input_file *file, const struct input_reader *reader);

#endif /* INPUT_BRANCH_LIST_H */
