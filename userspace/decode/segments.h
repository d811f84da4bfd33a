/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A segment is up to seven atom packets and the A64 address packet after them. Nearly all trace
 * consists of segments, and this parser reads them much faster than packet_scan() does.
 */
#ifndef DECODE_SEGMENTS_H
#define DECODE_SEGMENTS_H

#include "decode/packets.h"

/* A stretch is the bytes of trace that are classified at once. */
#define SEGMENT_STRETCH 1024
#define SEGMENT_VECTOR_SIZE 16
#define SEGMENTS_MAX (SEGMENT_STRETCH / 2 + 1)
/* Marks a segment that more atom packets follow, or a packet of another kind. */
#define SEGMENT_NO_ADDRESS BIT(63)

struct segments {
	/*
	 * The atom packets of each segment, in the form that atoms_join() takes, and perhaps
	 * SEGMENT_NO_ADDRESS. Only the first segment may have no atoms.
	 */
	u64 packets[SEGMENTS_MAX];
	size_t len;
	u64 addresses[SEGMENTS_MAX]; /* of the segments that have one */

	/* For each byte from @from up to @until, the shape of a segment that would start there. */
	const u8 *from;
	const u8 *until;
	u8 shapes[SEGMENT_STRETCH + 2 * SEGMENT_VECTOR_SIZE];
};

/* Must be called before segments_read() is given another buffer. */
static inline void segments_reset(struct segments *segments, const u8 *buffer)
{
	segments->from = segments->until = buffer;
}

/*
 * Reads segments from @data, and updates @scanner, none of whose recent addresses may be of Thumb
 * code. Stops at any other packet, or shortly before @end, or after about a stretch. Returns the
 * number of bytes consumed. @segments is valid only if that is not 0.
 */
size_t segments_read(struct segments *segments, struct scanner *scanner, const u8 *data,
		     const u8 *end);

#endif /* DECODE_SEGMENTS_H */
