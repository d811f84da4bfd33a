/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The basic blocks that one thread has met, each scanned once, with a counter on
 * each way out. Blocks go by number, since their array moves as it grows.
 */
#ifndef DECODE_BLOCKS_H
#define DECODE_BLOCKS_H

#include "decode/events.h"

/* As a successor: the way there is not known yet, or needs more than a count. */
#define BLOCK_UNLINKED 0
/* Where an indirect branch leads until its address comes. Nothing is linked from it. */
#define BLOCK_NOWHERE 1

/* All that an atom touches. */
struct edge {
	u64 count;
	u32 next; /* a block's number times its size, to save each atom a multiplication */
	u32 length; /* of the block that it leaves, in instructions */
};

struct basic_block {
	struct edge edges[2]; /* indexed by "taken" */
};

struct block_origin {
	struct code *code;
	u64 key; /* of its first instruction: see struct code */
	s32 distance; /* from its last instruction to the target of a direct branch there */
	enum branch branch : 8;
	enum flow_kind flow_kind : 8; /* of the branch, when it is taken */
};

/*
 * The way that some atom packets took. To take it again is one count, not a walk. It is found
 * from the packets alone, so the processor can start on it before the last one is done with.
 */
struct path {
	u64 packets; /* as for atoms_join() */
	u64 start; /* the key of an address that was traced, or else the complement of @first */
	u32 first;
	u32 block; /* this and the next are those of struct fast, at its end */
	u32 source;
	u16 length; /* in instructions */
	u16 count; /* that its edges have yet to get */
};

struct jump {
	u64 ends; /* two blocks: the one left in the upper half, and the one reached */
	u64 count;
};

#define PATH_BITS 13
#define JUMP_BITS 12

struct block_cache {
	struct basic_block *blocks;
	struct block_origin *origins;
	u32 nr_blocks;
	u32 *index; /* numbers by key, with open addressing; the arrays have room for half as many */
	unsigned int index_bits;
	/* These two hold the latest for each hash. */
	struct path *paths;
	struct jump *jumps;
	struct counts earlier_jumps;
	u64 nr_atoms; /* that paths have given to edges */
};

void block_cache_init(struct block_cache *blocks);
void block_cache_clear(struct block_cache *blocks);
/* Moves the counts to @events, and keeps the blocks. */
void block_cache_emit_sums(struct block_cache *blocks, struct event_queue *events);

/* Moves the count of @path to its edges. */
void blocks_settle(struct block_cache *blocks, struct path *path);
/* Moves the count of @jump to the earlier ones. */
void blocks_retire(struct block_cache *blocks, struct jump *jump);

/* There must be an instruction at @offset. */
u32 blocks_find(struct block_cache *blocks, struct code *code, u64 offset);

static inline size_t blocks_hash(u64 key, unsigned int bits)
{
	return key * 0x9e3779b97f4a7c15ULL >> (64 - bits);
}

static inline struct path *blocks_path_slot(const struct block_cache *blocks, u64 start,
					    u64 packets)
{
	return &blocks->paths[blocks_hash(packets ^ start << 24, PATH_BITS)];
}

/* Counts that the indirect branch that ends @from, which may be BLOCK_NOWHERE, led to @to. */
static inline void blocks_jump(struct block_cache *blocks, u32 from, u32 to)
{
	u64 ends = (u64)from << 32 | to;
	/* Blocks are numbered densely, so this does for a hash. */
	struct jump *jump = &blocks->jumps[(from * 9 + to) % BIT(JUMP_BITS)];

	if (unlikely(jump->ends != ends)) {
		blocks_retire(blocks, jump);
		jump->ends = ends;
	}
	jump->count++;
}

/* The offset of its first instruction. */
static inline u64 blocks_first(const struct block_cache *blocks, u32 block)
{
	return blocks->origins[block].key - blocks->origins[block].code->key;
}

static inline u64 blocks_last(const struct block_cache *blocks, u32 block)
{
	return blocks_first(blocks, block) +
	       (blocks->blocks[block].edges[0].length - 1ULL) * A64_SIZE;
}

#endif /* DECODE_BLOCKS_H */
