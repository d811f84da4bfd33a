/* SPDX-License-Identifier: GPL-2.0 */
/* Bounds the memory and time that a small, hostile, compressed input can cost. */
#ifndef INPUT_DECOMPRESSION_H
#define INPUT_DECOMPRESSION_H

#include "util/util.h"

/* The most that @size bytes may decompress to. Real profiles compress less than tenfold. */
static inline u64 decompression_limit(u64 size)
{
	return add_saturating(mul_saturating(size, 100), 16 << 20);
}

#endif /* INPUT_DECOMPRESSION_H */
