/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decodes trace with the OpenCSD library, in order. Ranges that OpenCSD derives from a stale
 * address are left out.
 */
#ifndef DECODE_OPENCSD_H
#define DECODE_OPENCSD_H

#include "decode/locator.h"
#include "decode/packets.h"

struct opencsd_decoder;

/* Returns NULL if OpenCSD does not accept the trace unit's registers. */
struct opencsd_decoder *opencsd_new(const struct trace_unit *unit,
				    const struct packet_config *config, struct locator *locator);
void opencsd_free(struct opencsd_decoder *decoder);

/* Resets the decoder. The next packet must be the one after a synchronisation packet. */
void opencsd_begin(struct opencsd_decoder *decoder);
/*
 * Takes over from the fast path, in the state of @scanner. Nothing is reported until the next
 * address packet.
 */
void opencsd_resume(struct opencsd_decoder *decoder, const struct scanner *scanner);
/* Buffers a packet. OpenCSD decodes it when the buffer is full, or in opencsd_flush(). */
void opencsd_take(struct opencsd_decoder *decoder, const struct scanner *scanner,
		  const struct packet *packet, const u8 *data);
void opencsd_flush(struct opencsd_decoder *decoder);
/* Flushes, and reports a branch that still awaits its target as having an unknown target. */
void opencsd_settle(struct opencsd_decoder *decoder);
/* Does the same, and forgets the current address. */
void opencsd_end(struct opencsd_decoder *decoder);
/* Must be called when the thread's mappings may have changed. */
void opencsd_forget_mappings(struct opencsd_decoder *decoder);

#endif /* DECODE_OPENCSD_H */
