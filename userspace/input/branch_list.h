/* SPDX-License-Identifier: GPL-2.0 */
/* Reads stored profiles: ours, and Android's branch lists in each of their containers. */
#ifndef INPUT_BRANCH_LIST_H
#define INPUT_BRANCH_LIST_H

#include "input/input.h"
#include "profile/stored.h"
#include "util/input_file.h"

/* The key and the length of field 1, then the magic, with which the framed container starts. */
#define LEGACY_START "\x0a\x18" BRANCH_LIST_MAGIC
#define ZSTD_START "\x28\xb5\x2f\xfd"

/* The most that one message may hold, once decompressed. Android's stay under a fifth of it. */
#define BRANCH_LIST_MAX (512 << 20)

/* Whether @path is a file that starts as a profile does. Prints nothing. */
bool is_branch_list_file(const char *path);
/* Android's entries are left as runs. @name is for messages. */
int branch_list_parse(const char *name, const void *data, size_t size, struct profile **profile);
int branch_list_read(struct input_file *file, const struct input_reader *reader);

#endif /* INPUT_BRANCH_LIST_H */
