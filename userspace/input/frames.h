/* SPDX-License-Identifier: GPL-2.0 */
/* Takes the 16-byte frames of the CoreSight formatter apart, into chunks of each source. */
#ifndef INPUT_FRAMES_H
#define INPUT_FRAMES_H

#include "input/capture.h"

#define FRAME_SIZE 16
#define NR_TRACE_IDS 128

/* ID 0 is padding, and those from 0x70 are reserved. */
static inline bool trace_id_is_valid(u64 id)
{
	return id > 0 && id < 0x70;
}

struct deformatter;

/*
 * Barriers count in @totals as wraps, and bytes that come before the first ID
 * or under one with no source count as unsynchronised.
 */
struct deformatter *deformatter_new(chunk_fn fn, void *context, struct totals *totals);
void deformatter_free(struct deformatter *deformatter);

/*
 * Begins a block of frames that continues nothing. Its chunks take their times
 * and thread from @model, and their source from @units, by trace ID.
 */
void deformatter_begin(struct deformatter *deformatter, const struct chunk *model,
		       const struct trace_unit *const units[NR_TRACE_IDS]);
/* A block may be fed in pieces of any size. */
int deformatter_feed(struct deformatter *deformatter, const u8 *data, size_t size);
/* Hands over what is left. A partial frame is dropped, and counts as a truncation. */
int deformatter_end(struct deformatter *deformatter);

#endif /* INPUT_FRAMES_H */
