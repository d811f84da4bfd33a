// SPDX-License-Identifier: GPL-2.0
/*
 * An odd byte of a frame is data. An even byte is a new ID if its bit 0 is set, and otherwise
 * data. The last byte has a flag for each even byte. For data, the flag is the data's bit 0. For
 * an ID, the flag says that the next byte still belongs to the previous ID.
 */
#include "formatter.h"

#define FLAGS (FRAME_SIZE - 1)
#define NULL_ID 0

static void advance(struct formatter *f, uint8_t byte)
{
	f->frame[f->length++] = byte;
	if (f->length == FLAGS) {
		f->emit(f, f->frame);
		f->frame[FLAGS] = 0;
		f->length = 0;
	}
}

static void put_data(struct formatter *f, uint8_t byte)
{
	if (!(f->length & 1)) {
		f->frame[FLAGS] |= (byte & 1) << f->length / 2;
		byte &= ~1;
	}
	advance(f, byte);
}

/* The previous byte of the frame, if there is one, must be data. */
static void put_id(struct formatter *f, uint8_t id)
{
	unsigned int pair = f->length / 2;
	uint8_t displaced;

	f->id = id;
	if (!(f->length & 1)) {
		advance(f, id << 1 | 1);
		return;
	}
	/* An ID must be at an even offset, so swap the ID with the last byte of data. */
	displaced = f->frame[2 * pair] | (f->frame[FLAGS] >> pair & 1);
	f->frame[2 * pair] = id << 1 | 1;
	f->frame[FLAGS] |= 1 << pair;
	advance(f, displaced);
}

void formatter_write(struct formatter *f, uint8_t id, const uint8_t *data, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (id != f->id)
			put_id(f, id);
		put_data(f, data[i]);
		/* A decoder may start anywhere in a wrapped buffer, so the ID is repeated. */
		if (!f->length && !(++f->frames % 8))
			f->id = NULL_ID;
	}
}

void formatter_flush(struct formatter *f)
{
	if (f->length)
		put_id(f, NULL_ID);
	while (f->length)
		put_data(f, 0);
	f->id = NULL_ID;
}
