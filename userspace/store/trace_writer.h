/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a recording to a file, a pipe or a series of files, within limits on size. */
#ifndef STORE_TRACE_WRITER_H
#define STORE_TRACE_WRITER_H

#include "etmtrace/writer.h"
#include "store/text_fetcher.h"

/* A value of 0 means no limit. */
struct trace_limits {
	u64 max_size; /* the total size of all files */
	u64 rotate_size; /* once a file's windows have this size, the next starts a new file */
	u64 keep; /* how many of the newest files of a series to keep */
};

/* The smallest max_size that is allowed: room for a file's header and an empty window. */
#define TRACE_SIZE_MIN 1024

struct trace_writer {
	const char *path; /* "-" for standard output */
	struct trace_limits limits;
	u64 size; /* bytes written to all files */
	u64 nr_windows;
	bool full; /* @limits.max_size has been reached */

	struct record_writer file; /* its fd is -1 while no file is open */
	char *name; /* of the open file */
	bool is_new; /* the writer created the open file */
	unsigned int number; /* of the open file in its series */
	GQueue earlier; /* the names of the finished files that are still kept, oldest first */
	struct text_fetcher texts; /* each file gets the texts that it needs */
	u64 texts_size; /* bytes of those in the open file */
};

/*
 * Fails if @path cannot be written. An existing file keeps its contents until the
 * first record is added. Call trace_writer_close() even after a failure.
 */
int trace_writer_open(struct trace_writer *writer, const char *path,
		      const struct trace_limits *limits);
/*
 * Appends a whole raw record of @size bytes. If that would exceed max_size, ends
 * the open window instead, sets @writer->full, and ignores all later records.
 */
int trace_writer_add(struct trace_writer *writer, const struct profcollect_record *record,
		     size_t size);
/* Ends the open window, if there is one, as record_writer_end_window() does. */
int trace_writer_end_window(struct trace_writer *writer, const struct profcollect_record *next);
int trace_writer_sync(struct trace_writer *writer);
/* Syncs and closes the file. Removes a file that the writer created and left empty. */
int trace_writer_close(struct trace_writer *writer);

#endif /* STORE_TRACE_WRITER_H */
