/* SPDX-License-Identifier: GPL-2.0 */
/* Multiplicative hashes of integers. The high bits of such a hash are the best mixed. */
#ifndef UTIL_HASH_H
#define UTIL_HASH_H

#include "util/util.h"

#define GOLDEN_RATIO_64 0x9e3779b97f4a7c15ULL

/* Returns a hash of @key that has @bits bits. */
static inline u64 hash_64(u64 key, unsigned int bits)
{
	return key * GOLDEN_RATIO_64 >> (64 - bits);
}

/* Mixes twice, so that the middle bits of the result are usable too. */
static inline u64 hash_pair(u64 first, u64 second)
{
	u64 hash = first * GOLDEN_RATIO_64;

	return (hash ^ hash >> 32 ^ second) * 0xd6e8feb86659fd93ULL;
}

#endif /* UTIL_HASH_H */
