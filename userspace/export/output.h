/* SPDX-License-Identifier: GPL-2.0 */
/* Writes an output file so that it appears complete or not at all. */
#ifndef EXPORT_OUTPUT_H
#define EXPORT_OUTPUT_H

#include <stdio.h>

#include "util/util.h"

struct output {
	FILE *file; /* the caller writes here, and need not check for errors */
	bool is_stdout;
	char *path; /* as the user gave it, for messages */
	char *target; /* the file to replace, after following symbolic links */
	char *temporary; /* NULL if @file is written in place */
};

/*
 * Starts to replace the file at @path. The data goes to a temporary file in the same directory.
 * Standard output ("-"), a pipe or a device is written in place, so output_abort() cannot take
 * back what it has received. After success, call output_commit() or output_abort().
 */
int output_open(struct output *output, const char *path);
/* Makes the new file durable and gives it its name. On failure, the old file stays as it was. */
int output_commit(struct output *output);
/* Removes the temporary file, and leaves the old file as it was. */
void output_abort(struct output *output);
/* Commits if @err is 0, and otherwise aborts and returns @err. */
int output_finish(struct output *output, int err);

/* Opens, writes and commits, for data that is already in memory. */
int output_write(const char *path, const void *data, size_t size);

/* Fails if @path cannot be written, so that a command can say so before it does slow work. */
int output_check(const char *path);

/*
 * Makes a file name from the last component of @path. The name needs no quoting in a shell, and
 * starts with neither a dot nor a hyphen. The caller frees it.
 */
char *output_stem(const char *path);

#endif /* EXPORT_OUTPUT_H */
