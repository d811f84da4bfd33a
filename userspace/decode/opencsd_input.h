/* SPDX-License-Identifier: GPL-2.0 */
/* Rewrites packets into a form that every version of OpenCSD decodes alike, without crashing. */
#ifndef DECODE_OPENCSD_INPUT_H
#define DECODE_OPENCSD_INPUT_H

#include "decode/packets.h"

struct opencsd_input {
	GByteArray *bytes; /* not yet given to OpenCSD */
	u32 index; /* the index of the first of @bytes */
	bool has_trace_info; /* a Trace Info packet has been added since OpenCSD's reset */
	/*
	 * A bit for each recent trace element, the newest lowest. The bit is set if the element is
	 * an atom that no address follows.
	 */
	u64 mispredictable;
};

/* Call once for each packet. Returns false for a mispredict that could crash OpenCSD. */
bool opencsd_input_accepts(struct opencsd_input *input, const struct packet *packet, u8 header);
void opencsd_input_add_packet(struct opencsd_input *input, const struct packet *packet,
			      const u8 *data);
/* Adds the latest address, so that later packets can be compressed against it, and a Trace On. */
void opencsd_input_add_address(struct opencsd_input *input, const struct scanner *scanner);
/* Adds the packets that bring OpenCSD from a synchronisation to the state of @scanner. */
void opencsd_input_add_state(struct opencsd_input *input, const struct scanner *scanner);

#endif /* DECODE_OPENCSD_INPUT_H */
