/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decodes one trace unit's chunks. Finds the next synchronisation after each gap, and gives each
 * packet to the fast path or to OpenCSD.
 */
#ifndef DECODE_UNIT_DECODER_H
#define DECODE_UNIT_DECODER_H

#include "decode/context.h"

struct unit_decoder;

/* @log may be NULL. */
struct unit_decoder *unit_decoder_new(const struct trace_unit *unit, struct decode_context *context,
				      struct run_log *log);
/* Says that another decoder has logged the trace before this one's first synchronisation. */
void unit_decoder_continue_log(struct unit_decoder *decoder);
/* Must be called when the context has changed to another capture, or to other totals. */
void unit_decoder_change_capture(struct unit_decoder *decoder);
/* Fails if the trace unit's configuration is not supported. */
int unit_decoder_decode(struct unit_decoder *decoder, const struct chunk *chunk);
/* Counts and logs what is still pending at the end of a capture. The decoder can still go on. */
void unit_decoder_settle(struct unit_decoder *decoder);
/* Returns whether the decoder's trace can have split points. See split_point.h. */
bool unit_decoder_can_hand_over(const struct unit_decoder *decoder);
/* Counts what is still pending at a split point, where another decoder takes over. */
void unit_decoder_hand_over(struct unit_decoder *decoder);
/* Makes a new decoder start at a split point. @default_tid is the TID of the point's chunk. */
void unit_decoder_take_over(struct unit_decoder *decoder, const struct scanner *scanner,
			    u32 default_tid);
/* Returns the size of the incomplete packet that the next chunk could complete. */
size_t unit_decoder_nr_pending_bytes(const struct unit_decoder *decoder);
/* Counts what is still pending, and an incomplete last packet as lost. Logs nothing. */
void unit_decoder_free(struct unit_decoder *decoder);

#endif /* DECODE_UNIT_DECODER_H */
