/* SPDX-License-Identifier: GPL-2.0 */
/* Reads what Arm's DSTREAM probe captured from a trace port. */
#ifndef INPUT_DSTREAM_H
#define INPUT_DSTREAM_H

#include "input/trace_extent.h"

/* Like trace_extents_read(), for one @extent of frames that covers the whole of @file. */
int dstream_read(const struct input_file *file, const struct trace_extent *extent, chunk_fn fn,
		 void *context, struct totals *totals);

#endif /* INPUT_DSTREAM_H */
