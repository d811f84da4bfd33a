// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/slab.h>

#include "compat/compress.h"
#include "core/compressor.h"
#include "core/own_work.h"
#include "core/ring.h"

/* Smaller bodies are not worth compressing. */
#define MIN_SIZE_TO_COMPRESS 128

struct pc_compressor {
	compressor_t *lz4; /* NULL if the kernel has no LZ4 */
	u8 *output;
};

/* Each failed attempt to get LZ4 runs modprobe, so try only once. */
static bool lz4_is_missing;

/*
 * Use the crypto API, which loads LZ4 on demand. If we linked to lib/lz4, insmod would fail
 * wherever that is a module that has not been loaded, and symbol_get() refuses its exports.
 */
static int get_lz4(struct pc_compressor *compressor)
{
	compressor_t *lz4 = lz4_is_missing ? NULL : compressor_alloc("lz4");

	if (!IS_ERR(lz4)) {
		compressor->lz4 = lz4;
		return 0;
	}
	if (PTR_ERR(lz4) == -ENOMEM)
		return -ENOMEM;
	pr_notice("storing trace uncompressed: no LZ4 (CONFIG_CRYPTO_LZ4): %pe\n", lz4);
	lz4_is_missing = true;
	return 0;
}

struct pc_compressor *pc_compressor_create(void)
{
	struct pc_compressor *compressor = kzalloc(sizeof(*compressor), GFP_KERNEL);

	if (!compressor)
		return NULL;
	compressor->output = kvmalloc(PC_BODY_MAX, GFP_KERNEL | __GFP_NOWARN);
	if (compressor->output && !get_lz4(compressor))
		return compressor;
	pc_compressor_destroy(compressor);
	return NULL;
}

void pc_compressor_destroy(struct pc_compressor *compressor)
{
	if (!compressor)
		return;
	if (compressor->lz4)
		compressor_free(compressor->lz4);
	kvfree(compressor->output);
	kfree(compressor);
}

/* This is most of the module's work. */
static int compress_marked(struct pc_compressor *compressor, const void *body, size_t size,
			   unsigned int *stored)
{
	struct pc_long_work work;
	int err;

	pc_own_work_mark();
	work = pc_long_work_begin();
	err = compressor_run(compressor->lz4, body, size, compressor->output, stored);
	pc_long_work_end(work);
	return err;
}

struct profcollect_record *pc_compressor_make_record(struct pc_compressor *compressor,
						     enum profcollect_record_type type,
						     const void *body, size_t size)
{
	struct profcollect_record header = {
		.type = cpu_to_le16(type),
		.stored_size = cpu_to_le32(size),
		.size = cpu_to_le32(size),
	};
	/* LZ4 fails if its output would not be smaller than the input. */
	unsigned int stored = size - 1;

	/* Compressing copies of stacks would cost several times as much as taking them. */
	if (compressor->lz4 && size >= MIN_SIZE_TO_COMPRESS &&
	    type != PROFCOLLECT_RECORD_STACK_SAMPLES &&
	    !compress_marked(compressor, body, size, &stored)) {
		header.flags = cpu_to_le16(PROFCOLLECT_RECORD_F_LZ4);
		header.stored_size = cpu_to_le32(stored);
		body = compressor->output;
	}
	pc_own_work_mark();
	return pc_ring_alloc(&header, body, GFP_KERNEL | __GFP_NOWARN);
}
