/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives the fast path the step for each edge of its block cache and for each indirect branch, and
 * the sequence for each cached path.
 */
#ifndef DECODE_BLOCK_STEPS_H
#define DECODE_BLOCK_STEPS_H

#include "decode/blocks.h"

struct cached_jump_step {
	u64 ends; /* as in struct cached_jump */
	u32 step;
};

struct block_steps {
	const struct block_cache *blocks;
	struct steps *steps;
	u32 *of_edge; /* indexed by twice the block, plus the atom; STEP_NONE until first used */
	size_t nr_edges;
	struct cached_jump_step jumps[BIT(JUMP_BITS + 3)]; /* direct-mapped */
	/* (ends, packets) -> sequence. It outlasts the path table, which is emptied when full. */
	struct counts of_path;
};

struct block_steps *block_steps_new(const struct block_cache *blocks, struct steps *steps);
void block_steps_free(struct block_steps *table);

/* Returns the sequence for @path, which consists of @len @steps, or 0 if it cannot have one. */
u32 block_steps_path(struct block_steps *table, const struct cached_path *path, const u32 *steps,
		     size_t len);

/* The slow cases of the two functions below. */
u32 block_steps_add_edge(struct block_steps *table, size_t edge);
u32 block_steps_add_jump(struct block_steps *table, u32 from, u32 to);

static inline u32 block_steps_edge(struct block_steps *table, size_t edge)
{
	return likely(edge < table->nr_edges && table->of_edge[edge]) ?
		       table->of_edge[edge] :
		       block_steps_add_edge(table, edge);
}

/* For the indirect branch that ends block @from. @to is BLOCK_UNLINKED if it is not known. */
static inline u32 block_steps_jump(struct block_steps *table, u32 from, u32 to)
{
	struct cached_jump_step *jump = &table->jumps[(from * 9 + to) % ARRAY_SIZE(table->jumps)];
	u64 ends = (u64)from << 32 | to;

	if (unlikely(jump->ends != ends))
		*jump = (struct cached_jump_step){ ends, block_steps_add_jump(table, from, to) };
	return jump->step;
}

#endif /* DECODE_BLOCK_STEPS_H */
