/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds a binary on the machine that ran it, when its path no longer leads to it: the binary ran in
 * another mount namespace, has been renamed or deleted, or never had a path. Only root can follow
 * most of these ways.
 */
#ifndef SYMBOLS_LOCAL_FILES_H
#define SYMBOLS_LOCAL_FILES_H

#include "profile/binary.h"

/* What this machine has mounted and mapped, as of the first search. */
struct local_files;

struct local_files *local_files_new(void);
void local_files_free(struct local_files *files);

/*
 * Calls @try with each path at which @binary might be, until @try returns true. The files are not
 * checked. A path may stop working once the call returns. May be called from any thread.
 */
void local_files_search(struct local_files *files, const struct binary *binary,
			bool (*try)(void *context, const char *path), void *context);

#endif /* SYMBOLS_LOCAL_FILES_H */
