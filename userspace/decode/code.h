/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Executable bytes as some process had them mapped: all or part of a segment of a
 * binary. Each thread that decodes keeps its own, from one capture to the next.
 */
#ifndef DECODE_CODE_H
#define DECODE_CODE_H

#include "decode/a64.h"
#include "profile/binary.h"

struct code {
	const u8 *bytes;
	u64 size;
	bool waits_are_branches;
	bool excluded; /* it is followed, and its counts are left out */

	u64 address; /* at link time */
	u64 key; /* adding an offset gives a number that no other code has */
	const struct binary *binary; /* that of the capture in hand */
	u32 nr_ran; /* its blocks that have counts, during a harvest */
};

struct code_cache;

struct code_cache *code_cache_new(void);
void code_cache_free(struct code_cache *codes);
/* The one that equals @model in its first four fields. */
struct code *code_cache_get(struct code_cache *codes, const struct code *model);

static inline u32 code_word(const struct code *code, u64 offset)
{
	return a64_read(code->bytes + offset);
}

/* More than LONGEST_BLOCK only means too long. With BRANCH_NONE, it may have reached the end. */
static inline u64 code_scan(const struct code *code, u64 offset, enum branch *branch)
{
	return a64_scan(code->bytes + offset,
			MIN((code->size - offset) / A64_SIZE, LONGEST_BLOCK + 1),
			code->waits_are_branches, branch);
}

/*
 * Trace that passes an unconditional branch is not of this code, as with a kernel that
 * has patched itself. A memory dump is taken at its word, as Arm's own tools take it.
 */
static inline bool code_is_checked(const struct code *code)
{
	return !code->binary->is_dump;
}

/* In a module's file, a branch that awaits its relocation jumps to itself. */
static inline bool code_knows_target(const struct code *code, s64 distance)
{
	return distance || code->binary->type != BINARY_MODULE;
}

#endif /* DECODE_CODE_H */
