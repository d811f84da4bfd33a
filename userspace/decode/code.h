/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The executable bytes of a binary as a process had them mapped: all or part of one segment. Each
 * decoding thread caches these from one capture to the next, so that its basic blocks stay valid.
 */
#ifndef DECODE_CODE_H
#define DECODE_CODE_H

#include "profile/a64.h"
#include "profile/binary.h"

struct code {
	const u8 *bytes;
	u64 size;
	bool waits_are_branches;
	bool excluded; /* the decoder follows this code, but reports no events for it */

	u64 address; /* the link-time address of the first byte */
	u64 key; /* @key plus an offset identifies an instruction among all cached code */
	const struct binary *binary; /* belongs to the capture that is being decoded */
	u32 nr_blocks_run; /* used only by block_cache_emit_sums() */
};

struct code_cache;

struct code_cache *code_cache_new(void);
void code_cache_free(struct code_cache *codes);
/* Returns the cached code that equals @model in its first four fields, or a new copy of @model. */
struct code *code_cache_get(struct code_cache *codes, const struct code *model);

static inline u32 code_word(const struct code *code, u64 offset)
{
	return a64_read(code->bytes + offset);
}

/*
 * Returns the length of the basic block at @offset. A length above BLOCK_LENGTH_MAX means only that
 * the block is too long. Otherwise, BRANCH_NONE means that the code ends before any branch.
 */
static inline u64 code_scan(const struct code *code, u64 offset, enum branch *branch)
{
	return a64_scan(code->bytes + offset,
			MIN((code->size - offset) / A64_SIZE, BLOCK_LENGTH_MAX + 1),
			code->waits_are_branches, branch);
}

/*
 * Whether a not-taken atom for an unconditional branch is an error. Such an atom shows that the
 * trace came from other code, such as a kernel that has patched itself. Memory dumps are exempt, so
 * that their totals equal those of Arm's own tools.
 */
static inline bool code_checks_atoms(const struct code *code)
{
	return !binary_is_snapshot_dump(code->binary);
}

/* In a kernel module's file, a branch that has yet to be relocated points at itself. */
static inline bool code_knows_target(const struct code *code, s64 distance)
{
	return distance || code->binary->type != BINARY_MODULE;
}

#endif /* DECODE_CODE_H */
