/* SPDX-License-Identifier: GPL-2.0 */
#ifndef INPUT_REGION_H
#define INPUT_REGION_H

#include "profile/binary.h"

enum region_kind {
	REGION_BINARY,
	REGION_NAMELESS, /* the filter rejected the file, or no file backs the memory */
	REGION_AMBIGUOUS, /* more than one mapping could have been there */
};

/* A range of addresses, and the code that it holds. */
struct region {
	u64 start;
	u64 end; /* exclusive */
	enum region_kind kind;
	const struct binary *binary; /* NULL unless @kind is REGION_BINARY */
	/*
	 * The file offset of @start. For the kernel and its modules, the offset from .text
	 * instead, which wraps around if @start is below .text.
	 */
	u64 offset;
};

static inline struct region region_slice(const struct region *region, u64 start, u64 end)
{
	struct region slice = *region;

	slice.start = start;
	slice.end = end;
	if (slice.kind == REGION_BINARY)
		slice.offset += start - region->start;
	return slice;
}

#endif /* INPUT_REGION_H */
