/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Describes a block of guest code that QEMU has translated. Only the last instruction of a block
 * can branch.
 *
 * QEMU runs one translation at every address at which the same physical page is mapped, so a
 * description holds only the block's offset in the page, and not its full address.
 */
#ifndef BOARD_BLOCK_H
#define BOARD_BLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PAGE_OFFSET_MASK 0xfff
#define MAX_BLOCK_LENGTH 1024

enum last_instruction {
	LAST_OTHER,
	LAST_MEMORY,
	LAST_CALL, /* SVC */
	LAST_BREAKPOINT,
	LAST_CONDITIONAL,
	LAST_DIRECT, /* B, BL, and ISB, which is traced as a branch to the next instruction */
	LAST_INDIRECT,
	LAST_EXCEPTION_RETURN,
};

/* A system register whose value is in a general register when the block ends. */
enum exposed_register { EXPOSES_NOTHING, EXPOSES_ELR, EXPOSES_CONTEXTIDR, EXPOSES_VBAR };

/* A description fits in the pointer that QEMU passes to a callback, so none is allocated. */
union block {
	struct {
		uint64_t offset : 12; /* in the page */
		uint64_t length : 11; /* in instructions */
		uint64_t last : 3; /* enum last_instruction */
		uint64_t exposes : 2; /* enum exposed_register */
		uint64_t exposed_in : 5; /* the number of the general register */
		uint64_t is_vector : 1; /* the block starts at an exception vector */
		uint64_t returns : 1; /* the last instruction is RET */
		int64_t displacement : 26; /* of a direct branch, in instructions */
	};
	void *packed;
};

union block block_describe(uint64_t address, const uint32_t *code, size_t length);
/* Whether @instruction is a 32-bit store that could be a writel(). */
bool is_register_write(uint32_t instruction);
/* Whether @instruction is WFE or WFI. An ETE traces both as it traces ISB. */
bool is_wait(uint32_t instruction);

/* Makes the last instruction of @block a branch to the next instruction. */
static inline void block_end_in_wait(union block *block)
{
	block->last = LAST_DIRECT;
	block->displacement = 1;
}

static inline uint64_t block_end(union block block, uint64_t start)
{
	return start + 4ull * block.length;
}

static inline bool block_is_direct(union block block)
{
	return block.last == LAST_CONDITIONAL || block.last == LAST_DIRECT;
}

static inline uint64_t block_target(union block block, uint64_t start)
{
	return block_end(block, start) - 4 + 4ll * block.displacement;
}

/* Whether the block ends in a direct branch to one of its own instructions. */
static inline bool block_loops(union block block)
{
	return block_is_direct(block) && block_target(block, 0) < block_end(block, 0);
}

#endif
