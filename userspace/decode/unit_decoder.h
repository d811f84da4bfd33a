/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decodes one trace unit's chunks. Finds the next synchronisation after each gap, and gives each
 * packet to the fast path or to OpenCSD.
 */
#ifndef DECODE_UNIT_DECODER_H
#define DECODE_UNIT_DECODER_H

#include "decode/context.h"

struct unit_decoder;

struct unit_decoder *unit_decoder_new(const struct trace_unit *unit,
				      struct decode_context *context);
/* Fails if the trace unit's configuration is not supported, or if the flow consumer has failed. */
int unit_decoder_decode(struct unit_decoder *decoder, const struct chunk *chunk);
/* Reports what is still pending, and counts an incomplete last packet as lost. */
void unit_decoder_free(struct unit_decoder *decoder);

#endif /* DECODE_UNIT_DECODER_H */
