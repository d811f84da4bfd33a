/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The basic blocks that one thread has met, each scanned once, with a counter on
 * each way out. Blocks go by number, since their array moves as it grows.
 */
#ifndef DECODE_BLOCKS_H
#define DECODE_BLOCKS_H

#include "decode/tally.h"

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

struct block {
	struct edge edges[2]; /* indexed by "taken" */
};

struct block_origin {
	struct code *code;
	u64 key; /* of its first instruction: see struct code */
	s32 distance; /* from its last instruction to the target of a direct branch there */
	enum branch branch;
};

/*
 * All that an address touches. It is found by the address alone, so that the processor
 * can start on the atoms that follow before it has finished with those that led here.
 */
struct target {
	u64 key;
	u32 block; /* 0 if the slot is free */
	u32 source; /* the indirect branch that last led here, or BLOCK_NOWHERE */
	u64 count; /* from that source */
};

/* The way that some atom packets took from a block. To take it again is one count, not a walk. */
struct path {
	u64 packets; /* up to eight, the first in the lowest byte */
	u32 first;
	u32 length : 24; /* in instructions */
	u32 nr_atoms : 8;
	u32 block; /* this and the next are those of struct fast, at its end */
	u32 source;
	u64 count; /* that its edges have yet to get */
};

#define PATH_BITS 13

/* The index and the targets have open addressing. */
struct blocks {
	struct block *blocks;
	struct block_origin *origins;
	u32 nr_blocks;
	u32 *index; /* numbers by key; the arrays have room for half as many */
	unsigned int index_bits;
	struct target *targets;
	size_t nr_targets;
	unsigned int target_bits;
	struct path *paths; /* the latest for each hash */
	struct counts jumps; /* from block to block: what a target counted of earlier sources */
};

void blocks_init(struct blocks *blocks);
void blocks_clear(struct blocks *blocks);
/* Moves the counts to @tally, and keeps the blocks. */
void blocks_harvest(struct blocks *blocks, struct tally *tally);

/* Moves the count of @path to its edges. */
void blocks_settle(struct blocks *blocks, struct path *path);

/* For both, there must be an instruction at @offset. */
u32 blocks_find(struct blocks *blocks, struct code *code, u64 offset);
struct target *blocks_aim(struct blocks *blocks, u32 source, struct code *code, u64 offset);

static inline size_t blocks_hash(u64 key, unsigned int bits)
{
	return key * 0x9e3779b97f4a7c15ULL >> (64 - bits);
}

static inline struct path *blocks_path_slot(const struct blocks *blocks, u64 start, u64 packets)
{
	return &blocks->paths[blocks_hash(packets ^ start << 24, PATH_BITS)];
}

static inline struct target *blocks_target_slot(const struct blocks *blocks, u64 key)
{
	size_t i = blocks_hash(key, blocks->target_bits);

	while (unlikely(blocks->targets[i].key != key) && blocks->targets[i].block)
		i = (i + 1) & (BIT(blocks->target_bits) - 1);
	return &blocks->targets[i];
}

/* Finds the block at @offset, and counts that the branch that ends @source led to it. */
static inline u32 blocks_arrive(struct blocks *blocks, u32 source, struct code *code, u64 offset)
{
	struct target *target = blocks_target_slot(blocks, code->key + offset);

	if (unlikely(target->source != source))
		target = blocks_aim(blocks, source, code, offset);
	target->count++;
	return target->block;
}

/* The offset of its first instruction. */
static inline u64 blocks_first(const struct blocks *blocks, u32 block)
{
	return blocks->origins[block].key - blocks->origins[block].code->key;
}

static inline u64 blocks_last(const struct blocks *blocks, u32 block)
{
	return blocks_first(blocks, block) +
	       (blocks->blocks[block].edges[0].length - 1ULL) * A64_SIZE;
}

#endif /* DECODE_BLOCKS_H */
