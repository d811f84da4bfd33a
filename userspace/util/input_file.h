/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An open, reference-counted input file. The captures in the file share it, and may read it
 * from any thread.
 */
#ifndef UTIL_INPUT_FILE_H
#define UTIL_INPUT_FILE_H

#include "util/util.h"

struct input_file {
	char *path;
	int fd;
	u64 size; /* when it was opened */
};

/*
 * Opens @path and returns one reference in *@file, or reports the error. Accepts only regular
 * files, because streams are read out of order and more than once. For "-", it copies standard input
 * to a temporary file, the first time.
 */
int input_file_open(const char *path, struct input_file **file);
/* Returns a path that opens the same file as input_file_open() does, or NULL. The caller frees it. */
char *input_file_real_path(const char *path);
/* Returns one reference to the open regular file @fd, of @size bytes. Takes ownership of @fd. */
struct input_file *input_file_new(const char *name, int fd, u64 size);
struct input_file *input_file_get(struct input_file *file);
void input_file_put(struct input_file *file);

typedef struct input_file input_file_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(input_file_t, input_file_put)

static inline bool input_file_holds(const struct input_file *file, u64 offset, u64 size)
{
	return offset <= file->size && size <= file->size - offset;
}

/* Reads exactly @size bytes at @offset. Reports an error if the file ends sooner. */
int input_file_read(const struct input_file *file, u64 offset, void *buffer, size_t size);

#endif /* UTIL_INPUT_FILE_H */
