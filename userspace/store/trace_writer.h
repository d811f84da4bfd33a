/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a recording's records to a file, a pipe or a series of files. */
#ifndef STORE_TRACE_WRITER_H
#define STORE_TRACE_WRITER_H

#include "etmtrace/writer.h"

/* A limit of 0 is none. */
struct trace_limits {
	u64 max_size; /* of all that is written */
	u64 rotate_size; /* a file this large is the last to which a window is added */
	u64 keep; /* files */
};

/* Room for a file's header and an empty window. */
#define TRACE_SIZE_MIN 1024

struct trace_writer {
	const char *path; /* "-" for standard output */
	struct trace_limits limits;
	u64 size; /* in all files */
	u64 nr_windows;
	bool full;

	struct record_writer file; /* its fd is -1 while no file is open */
	char *name; /* of the file that is open */
	bool is_new;
	unsigned int number;
	GQueue earlier; /* the names of those that are kept */
};

/* Fails if the place cannot be written. What it holds is replaced only by the first record. */
int trace_writer_open(struct trace_writer *writer, const char *path,
		      const struct trace_limits *limits);
/* At the limit of size it ends the window, sets @full, and takes nothing more. */
int trace_writer_add(struct trace_writer *writer, const struct profcollect_record *record,
		     size_t size);
int trace_writer_sync(struct trace_writer *writer);
int trace_writer_close(struct trace_writer *writer);

#endif /* STORE_TRACE_WRITER_H */
