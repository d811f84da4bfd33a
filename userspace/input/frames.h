/* SPDX-License-Identifier: GPL-2.0 */
/* The deformatter: splits the CoreSight formatter's 16-byte frames into chunks, by trace unit. */
#ifndef INPUT_FRAMES_H
#define INPUT_FRAMES_H

#include "input/capture.h"

#define FRAME_SIZE 16
#define NR_TRACE_IDS 128

/* ID 0 is padding, and IDs from 0x70 up are reserved. */
static inline bool trace_id_is_valid(u64 id)
{
	return id > 0 && id < 0x70;
}

struct deformatter;

/*
 * Allocates a deformatter that calls @fn with each chunk. Each barrier, which
 * Linux writes where a sink wrapped, is counted in @totals as a wrap. Bytes before
 * the first trace ID, or under an ID that has no trace unit, are counted as
 * unsynchronised.
 */
struct deformatter *deformatter_new(chunk_fn fn, void *context, struct totals *totals);
void deformatter_free(struct deformatter *deformatter);

/*
 * Begins a sequence of frames that does not continue any earlier sequence. Its
 * chunks copy their times and thread from @model. @units gives the trace unit of
 * each trace ID, and must stay valid until deformatter_end().
 */
void deformatter_begin(struct deformatter *deformatter, const struct chunk *model,
		       const struct trace_unit *const units[NR_TRACE_IDS]);
/* Takes the next bytes of the sequence. @size need not be a multiple of FRAME_SIZE. */
int deformatter_feed(struct deformatter *deformatter, const u8 *data, size_t size);
/* Flushes the buffered bytes as chunks. A partial frame is dropped, and counted as truncated. */
int deformatter_end(struct deformatter *deformatter);

#endif /* INPUT_FRAMES_H */
