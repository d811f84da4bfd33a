// SPDX-License-Identifier: GPL-2.0
/*
 * The probe ends each block of the port's bytes with a footer of its own. The port sends a frame
 * synchronisation between frames, and pads with halfword synchronisations anywhere. A capture can
 * start in the middle of a frame.
 */
#include "input/dstream.h"

#define BLOCK_SIZE 512
#define FOOTER_SIZE 8
#define BLOCKS_PER_READ 64

/* As they appear in struct port's @recent. No frame contains either. */
#define FRAME_SYNC 0xffffff7f
#define HALFWORD_SYNC 0xff7f
#define FRAME_SYNC_START 0xffff

struct port {
	struct deformatter *deformatter;
	struct totals *totals;
	u32 recent; /* the last four bytes, the latest lowest */
	bool synchronised;
	u8 frame[FRAME_SIZE];
	size_t size;
};

static int take_byte(struct port *port, u8 byte)
{
	u16 halfword;

	port->recent = port->recent << 8 | byte;
	halfword = port->recent;
	if (port->recent == FRAME_SYNC) {
		/* Its first three bytes were counted as skipped. */
		if (!port->synchronised)
			port->totals->lost[LOSS_UNSYNCED_BYTES] -= sizeof(port->recent) - 1;
		port->synchronised = true;
		port->size = 0;
		return 0;
	}
	if (!port->synchronised) {
		port->totals->lost[LOSS_UNSYNCED_BYTES]++;
		return 0;
	}
	port->frame[port->size++] = byte;
	if (port->size % 2 == 0 && (halfword == HALFWORD_SYNC || halfword == FRAME_SYNC_START))
		port->size -= 2;
	if (port->size < FRAME_SIZE)
		return 0;
	port->size = 0;
	return deformatter_feed(port->deformatter, port->frame, FRAME_SIZE);
}

int dstream_read(const struct input_file *file, const struct trace_extent *extent, chunk_fn fn,
		 void *context, struct totals *totals)
{
	struct port port = { .deformatter = deformatter_new(fn, context, totals),
			     .totals = totals };
	u8 blocks[BLOCKS_PER_READ * BLOCK_SIZE];
	int err = 0;

	deformatter_begin(port.deformatter, &extent->model, extent->units);
	for (u64 offset = 0; offset < file->size && !err; offset += sizeof(blocks)) {
		size_t size = MIN(file->size - offset, sizeof(blocks));

		err = input_file_read(file, offset, blocks, size);
		for (size_t i = 0; i < size && !err; i++)
			if (i % BLOCK_SIZE < BLOCK_SIZE - FOOTER_SIZE)
				err = take_byte(&port, blocks[i]);
	}
	err = err ?: deformatter_end(port.deformatter);
	deformatter_free(port.deformatter);
	return err;
}
