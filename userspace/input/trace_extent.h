/* SPDX-License-Identifier: GPL-2.0 */
/* Turns blocks of a sink's output, as files store them, into chunks. */
#ifndef INPUT_TRACE_EXTENT_H
#define INPUT_TRACE_EXTENT_H

#include "input/frames.h"
#include "util/input_file.h"

/* A stretch of trace that continues nothing. */
struct trace_extent {
	u64 offset; /* in the file */
	u64 size;
	/* Unless 0, the bytes of zstd data at @offset, where the block begins after @skip. */
	u64 stored_size;
	u64 skip;
	/* Its times and thread. With a source it is that one's raw packets, else frames. */
	struct chunk model;
	const struct trace_unit *const *units; /* of frames, by trace ID */
};

/* Does the work of a capture's read_stream(). */
int trace_extents_read(const struct input_file *file, const struct trace_extent *extents,
		       size_t nr_extents, chunk_fn fn, void *context, struct totals *totals);

#endif /* INPUT_TRACE_EXTENT_H */
