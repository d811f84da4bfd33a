/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes protobuf's wire format directly. protobuf-c needs a struct for every message, which makes it
 * several times slower for a long list of tiny messages. The caller provides the room. Each function
 * returns the end of what it wrote.
 */
#ifndef EXPORT_WIRE_H
#define EXPORT_WIRE_H

#include <protobuf-c/protobuf-c.h>

#include "util/util.h"

/* The most bytes that a field's key and its number or length can take. */
#define WIRE_FIELD_MAX 15

static inline u8 *wire_put_varint(u8 *out, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = value | 0x80;
	*out++ = value;
	return out;
}

static inline u8 *wire_put_number(u8 *out, u32 field, u64 value)
{
	return wire_put_varint(wire_put_varint(out, field << 3 | PROTOBUF_C_WIRE_TYPE_VARINT),
			       value);
}

/* Begins a field of bytes or a message. The caller writes the content, and calls wire_end(). */
static inline u8 *wire_begin(u8 *out, u32 field)
{
	return wire_put_varint(out, field << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED) + 1;
}

/* wire_begin() left one byte for the length, so a longer length has to move the content. */
static inline u8 *wire_end(u8 *content, u8 *end)
{
	size_t size = end - content, more = size < 0x80 ? 0 : (g_bit_storage(size) - 1) / 7;

	if (more)
		memmove(content + more, content, size);
	wire_put_varint(content - 1, size);
	return end + more;
}

#endif /* EXPORT_WIRE_H */
