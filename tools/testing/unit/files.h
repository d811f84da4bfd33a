/* SPDX-License-Identifier: GPL-2.0 */
/*
 * File operations that fail the test on any error. As with openat(), a file name is relative to
 * @dir unless the name is absolute. Returned strings stay valid until the program exits.
 */
#ifndef UNIT_FILES_H
#define UNIT_FILES_H

#include "util/util.h"

const char *path_in(const char *dir, const char *name);
size_t file_size(const char *dir, const char *name);
/* Returns the file's file_size() bytes, followed by a NUL byte. */
const char *read_file(const char *dir, const char *name);
/* Returns the sorted names in a directory, one on each line. */
const char *list_dir(const char *dir, const char *name);

/* These three rewrite an existing file in place, so the file keeps its inode. */
void write_file(const char *dir, const char *name, const void *data, size_t size);
void write_text(const char *dir, const char *name, const char *text);
void copy_file(const char *dir, const char *from, const char *to);

void append_text(const char *dir, const char *name, const char *text);
/* Replaces the bytes at @offset, all of which must exist, with @text. */
void overwrite_at(const char *dir, const char *name, size_t offset, const char *text);
/* Keeps the first @size bytes of a file that is longer than that. */
void truncate_to(const char *dir, const char *name, size_t size);
/* Removes the last @size bytes of a file. */
void truncate_by(const char *dir, const char *name, size_t size);

void move_file(const char *dir, const char *from, const char *to);
void remove_file(const char *dir, const char *name);
/* Also creates any missing parent directories. */
void make_dir(const char *dir, const char *name);

void assert_same_files(const char *dir, const char *a, const char *b);

#endif /* UNIT_FILES_H */
