/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a sink's output from a file, decompresses and deformats it, and emits chunks. */
#ifndef INPUT_TRACE_EXTENT_H
#define INPUT_TRACE_EXTENT_H

#include "input/frames.h"
#include "util/input_file.h"

/* Trace in a file that has no gap inside it, and does not continue any earlier trace. */
struct trace_extent {
	u64 offset; /* in the file */
	u64 size; /* of the trace, once decompressed */
	/*
	 * If @stored_size is not 0, that many bytes of zstd data are at @offset, and the
	 * extent begins @skip bytes into their decompressed form.
	 */
	u64 stored_size;
	u64 skip;
	/*
	 * The times and thread for the extent's chunks. If @model.unit is set, the extent
	 * holds that trace unit's packets. Otherwise it holds frames.
	 */
	struct chunk model;
	const struct trace_unit *const *units; /* for frames: indexed by trace ID */
	u32 cpu; /* whose buffer in a perf.data file held the extent; all threads' buffers share one value */
};

/* Calls @fn with the chunks of @extents, in order. This implements a capture's read_stream(). */
int trace_extents_read(const struct input_file *file, const struct trace_extent *extents,
		       size_t nr_extents, chunk_fn fn, void *context, struct totals *totals);

#endif /* INPUT_TRACE_EXTENT_H */
