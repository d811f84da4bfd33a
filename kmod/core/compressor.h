/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a body into a record for the ring, compressed with LZ4 if that makes it smaller. */
#ifndef KMOD_CORE_COMPRESSOR_H
#define KMOD_CORE_COMPRESSOR_H

#include <linux/sizes.h>

#include "uapi/profcollect_record.h"

/*
 * The largest record body that the module writes. A larger body would not compress better, because
 * LZ4 finds matches only within 64 KiB.
 */
#define PC_BODY_MAX SZ_64K

/* Only one task at a time may use a compressor. Different compressors can run in parallel. */
struct pc_compressor;

/* Returns NULL if memory has run out. On a kernel without LZ4, records stay uncompressed. */
struct pc_compressor *pc_compressor_create(void);
void pc_compressor_destroy(struct pc_compressor *compressor);

/* Returns a record from pc_ring_alloc(), or NULL if memory has run out. May sleep. */
struct profcollect_record *pc_compressor_make_record(struct pc_compressor *compressor,
						     enum profcollect_record_type type,
						     const void *body, size_t size);

#endif /* KMOD_CORE_COMPRESSOR_H */
