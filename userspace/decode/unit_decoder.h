/* SPDX-License-Identifier: GPL-2.0 */
/* One trace unit's packets: finds its feet after each gap, and gives each packet to a decoder. */
#ifndef DECODE_UNIT_DECODER_H
#define DECODE_UNIT_DECODER_H

#include "decode/context.h"

struct unit_decoder;

struct unit_decoder *unit_decoder_new(const struct trace_unit *unit,
				      struct decode_context *context);
int unit_decoder_decode(struct unit_decoder *decoder, const struct chunk *chunk);
/* Counts what is left over. */
void unit_decoder_free(struct unit_decoder *decoder);

#endif /* DECODE_UNIT_DECODER_H */
