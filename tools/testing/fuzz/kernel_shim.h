/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Defines what kmod/etm/deformat.c uses of the kernel's headers, so that the file compiles as
 * part of a host program. fuzz.mk includes this header first, and supplies empty kernel headers.
 */
#ifndef FUZZ_KERNEL_SHIM_H
#define FUZZ_KERNEL_SHIM_H

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "util/util.h"

#define SZ_64K 0x10000

#define kvmalloc(size, flags) malloc(size)
#define kvfree(pointer) free(pointer)
#define cond_resched() ((void)0)
#define struct_size(pointer, member, count) \
	(sizeof(*(pointer)) + (count) * sizeof(*(pointer)->member))
#define min_t(type, a, b) MIN((type)(a), (type)(b))
#define round_down(value, multiple) ((value) / (multiple) * (multiple))
#define cpu_to_le32(value) htole32(value)
#define cpu_to_le64(value) htole64(value)

static inline u32 get_unaligned_le32(const void *from)
{
	u32 value;

	memcpy(&value, from, sizeof(value));
	return le32toh(value);
}

static inline u64 get_unaligned_le64(const void *from)
{
	u64 value;

	memcpy(&value, from, sizeof(value));
	return le64toh(value);
}

static inline void put_unaligned_le64(u64 value, void *to)
{
	value = htole64(value);
	memcpy(to, &value, sizeof(value));
}

#endif /* FUZZ_KERNEL_SHIM_H */
