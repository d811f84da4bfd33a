/* SPDX-License-Identifier: GPL-2.0 */
/* Libraries inside zip archives, such as APKs. Their paths have the form "ARCHIVE!/MEMBER". */
#ifndef SYMBOLS_ARCHIVE_H
#define SYMBOLS_ARCHIVE_H

#include "util/util.h"

/* Returns the MEMBER part of @path, or NULL if @path has none. */
const char *archive_member(const char *path);
/* Returns the ARCHIVE part of @path, or all of @path if it names no member. The caller frees it. */
char *archive_path(const char *path);
/* Returns @path with @archive in place of what archive_path() gives. The caller frees it. */
char *archive_join(const char *archive, const char *path);

/* Returns whether the file @fd starts like a zip archive. */
bool is_archive(int fd);
/*
 * Returns the descriptor of an anonymous file that holds @member, and has the modification time of
 * the archive @fd. Closes @fd. On failure, returns a negative errno and prints nothing.
 */
int archive_extract(int fd, const char *member);

#endif /* SYMBOLS_ARCHIVE_H */
