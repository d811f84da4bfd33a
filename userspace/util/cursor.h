/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A parser for consecutive little-endian fields in a buffer. A read past the end returns zero
 * and sets @overrun, so the caller needs only one check, after the last field.
 */
#ifndef UTIL_CURSOR_H
#define UTIL_CURSOR_H

#include <endian.h>

#include "util/util.h"

struct cursor {
	const u8 *at;
	size_t left;
	bool overrun;
};

/* Consumes @size bytes, and returns a cursor over them. On overrun, that cursor is empty. */
static inline struct cursor cursor_take(struct cursor *c, u64 size)
{
	struct cursor part = { c->at, size, false };

	if (size > c->left) {
		*c = (struct cursor){ c->at, 0, true };
		return *c;
	}
	c->at += size;
	c->left -= size;
	return part;
}

static inline u64 cursor_number(struct cursor *c, size_t size)
{
	struct cursor field = cursor_take(c, size);
	u64 number = 0;

	if (!field.overrun)
		memcpy(&number, field.at, size);
	return le64toh(number);
}

static inline u16 cursor_u16(struct cursor *c)
{
	return cursor_number(c, sizeof(u16));
}

static inline u32 cursor_u32(struct cursor *c)
{
	return cursor_number(c, sizeof(u32));
}

static inline u64 cursor_u64(struct cursor *c)
{
	return cursor_number(c, sizeof(u64));
}

static inline u64 cursor_leb128(struct cursor *c, bool is_signed)
{
	unsigned int shift = 0;
	u64 value = 0;
	u8 byte;

	do {
		byte = cursor_number(c, 1);
		value |= shift < 64 ? (u64)(byte & 0x7f) << shift : 0;
		shift += 7;
	} while (byte & 0x80 && shift < 128);
	return is_signed && byte & 0x40 && shift < 64 ? value | ~0ULL << shift : value;
}

/* Consumes a NUL-terminated string. Returns "", and sets @overrun, if there is no terminator. */
static inline const char *cursor_string(struct cursor *c)
{
	size_t len = c->left ? strnlen((const char *)c->at, c->left) : 0;
	struct cursor text = cursor_take(c, len + 1);

	return text.overrun ? "" : (const char *)text.at;
}

#endif /* UTIL_CURSOR_H */
