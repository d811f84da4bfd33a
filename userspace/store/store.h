/* SPDX-License-Identifier: GPL-2.0 */
/* The data directory: its layout, its files and the saved filter. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include <stdio.h>

#include "util/util.h"

#define TRACE_DIR "trace"
#define HELD_DIR "trace/held" /* held traces, which did not decode in full */
#define OUTPUT_DIR "output"
#define REPORT_DIR "report"
#define OUTBOX_DIR "outbox" /* see service/upload.h; it exists only after the first upload */
#define STATE_DIR "state"
#define COPIES_DIR "binaries" /* see store/copies.h */

/* Files are written under these names, and a journal commit then renames them. */
#define STAGED_TRACE TRACE_DIR "/.staged"
#define STAGED_PROFILE OUTPUT_DIR "/.staged"

#define TRACE_SUFFIX ".etmtrace"
#define PROFILE_SUFFIX ".data"

/* An open data directory. Each @name and @dir in this file is a path relative to it. */
struct store {
	char *path; /* absolute */
	int fd;
};

struct store_file {
	char *name;
	u64 size;
	s64 mtime; /* seconds since the epoch */
};

/* Android's init sets ANDROID_DATA for every process. */
static inline bool on_android(void)
{
	return getenv("ANDROID_DATA");
}

/*
 * Returns the data directory's absolute path: @option unless it is NULL, or else
 * $PROFCOLLECT_DIR, or else the default. The caller frees the result, as for every
 * char * that a function here returns.
 */
char *store_locate(const char *option);

/*
 * The next two functions first move the directory of an earlier release on Android to its new path.
 */

/* Opens the directory that store_locate() returns. Creates it and its subdirectories if missing. */
int store_open(const char *option, struct store **store);
/* Like store_open(), but creates nothing. If the directory is missing, sets @store to NULL. */
int store_open_existing(const char *option, struct store **store);
void store_close(struct store *store);

/* Prints that the directory @path cannot be used, and what to do. Returns -@err. */
int store_fail_unusable(const char *path, int err);
/* Fails unless a file can be created in @dir, and a byte written to it. */
int store_check_writable(const struct store *store, const char *dir);

/* Sets @regex to the saved filter, which the caller frees, or to NULL if none is saved. */
int store_load_filter(const struct store *store, char **regex);
/* Saves the filter. A NULL @regex removes the saved filter. */
int store_save_filter(const struct store *store, const char *regex);

char *store_path(const struct store *store, const char *name);
/* Prints @label and the full path of @name as one line of standard output. */
void store_print(const struct store *store, const char *label, const char *name);
bool store_has(const struct store *store, const char *name);

/*
 * Allocates an array of struct store_file, sorted by name: the regular files in
 * @dir that end in @suffix and are not hidden.
 */
int store_list(const struct store *store, const char *dir, const char *suffix, GArray **files);
u64 store_files_size(const GArray *files);

#define store_for_each(file, files)                                                            \
	for (const struct store_file *file = (const void *)(files)->data;                      \
	     (files)->len && (file) < (const struct store_file *)(files)->data + (files)->len; \
	     (file)++)

/* The caller frees @contents, which is set to NULL if the file is missing. @size may be NULL. */
int store_read(const struct store *store, const char *name, char **contents, size_t *size);
/* Replaces the file atomically and durably. */
int store_write(const struct store *store, const char *name, const void *contents, size_t size);
/* Succeeds if there is no such file. */
int store_remove(const struct store *store, const char *name);

/* Creates a file with mode 0600, replacing any file that an interrupted run left under @name. */
int store_create(const struct store *store, const char *name, FILE **file);
/* Closes @file, and syncs it and its directory. Removes the file on failure. */
int store_finish(const struct store *store, const char *name, FILE *file);
/* Writes @contents to a new file, using store_create() and store_finish(). */
int store_stage(const struct store *store, const char *name, const void *contents, size_t size);
/* Syncs the directory that contains @name. */
int store_sync_parent(const struct store *store, const char *name);

/* A trace and its profile share a stem: the file's name without its directory and suffix. */
char *store_stem_of(const char *name);
char *store_trace_name(const char *stem);
char *store_held_name(const char *stem);
char *store_profile_name(const char *stem);

/* Returns a stem "YYYYMMDD-HHMMSS_TAG", in UTC, that no trace or profile has yet. */
char *store_new_stem(const struct store *store, s64 seconds, const char *tag);
/* Returns @stem, with a number appended if a profile or a held trace already has that stem. */
char *store_unused_stem(const struct store *store, const char *stem);

#endif /* STORE_STORE_H */
