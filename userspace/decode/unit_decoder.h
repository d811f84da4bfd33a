/* SPDX-License-Identifier: GPL-2.0 */
/* One trace unit's packets: finds its feet after each gap, and gives each packet to a decoder. */
#ifndef DECODE_UNIT_DECODER_H
#define DECODE_UNIT_DECODER_H

#include "decode/blocks.h"

struct stream;

struct stream *stream_new(const struct source *source, struct tally *tally, struct blocks *blocks);
int stream_decode(struct stream *stream, const struct chunk *chunk);
/* Counts what is left over. */
void stream_free(struct stream *stream);

#endif /* DECODE_UNIT_DECODER_H */
