/* SPDX-License-Identifier: GPL-2.0 */
/* Follows trace with OpenCSD, the reference, and leaves out the ranges that it makes up. */
#ifndef DECODE_OPENCSD_H
#define DECODE_OPENCSD_H

#include "decode/locator.h"
#include "decode/packets.h"

struct opencsd;

/* NULL if OpenCSD refuses the trace unit's registers. */
struct opencsd *opencsd_new(const struct trace_unit *unit, const struct packet_config *config,
			    struct locator *locator);
void opencsd_free(struct opencsd *decoder);

/* Starts afresh, just after a synchronisation packet. */
void opencsd_begin(struct opencsd *decoder);
/* Starts where another decoder has left @scanner, with no address to go on from. */
void opencsd_resume(struct opencsd *decoder, const struct scanner *scanner);
/* Packets are gathered, and decoded at the latest by opencsd_flush(). */
void opencsd_take(struct opencsd *decoder, const struct scanner *scanner,
		  const struct packet *packet, const u8 *data);
void opencsd_flush(struct opencsd *decoder);
/* Flushes, and gives up on the branch that awaits its target. */
void opencsd_end(struct opencsd *decoder);
/* The thread's mappings may no longer be the same. */
void opencsd_leave_place(struct opencsd *decoder);

#endif /* DECODE_OPENCSD_H */
