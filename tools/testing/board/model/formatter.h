/* SPDX-License-Identifier: GPL-2.0 */
/* The CoreSight formatter, which interleaves the trace units' bytes in 16-byte frames. */
#ifndef BOARD_FORMATTER_H
#define BOARD_FORMATTER_H

#include <stddef.h>
#include <stdint.h>

#define FRAME_SIZE 16

/* To initialise a formatter, set @emit and zero the rest. */
struct formatter {
	void (*emit)(struct formatter *formatter, const uint8_t frame[FRAME_SIZE]);
	uint8_t frame[FRAME_SIZE];
	unsigned int length; /* bytes in @frame */
	unsigned int frames; /* counts frames, to repeat the ID in every eighth */
	uint8_t id; /* the trace ID last written */
};

void formatter_write(struct formatter *f, uint8_t id, const uint8_t *data, size_t length);
/* Pads and emits a partial frame. The next frame will start with a trace ID. */
void formatter_flush(struct formatter *f);

#endif
