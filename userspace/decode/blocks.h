/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fast path's cache of basic blocks. Each decoding thread has its own. A block is disassembled
 * once, is linked to its successors, and has a counter on each of its two edges. Blocks are
 * referred to by number, because their array moves when it grows.
 */
#ifndef DECODE_BLOCKS_H
#define DECODE_BLOCKS_H

#include "decode/events.h"
#include "decode/paths.h"
#include "profile/counts.h"

/*
 * A special block number. An edge has it until its successor has been looked up, and keeps it if
 * following the edge takes more than incrementing its counter.
 */
#define BLOCK_UNLINKED 0
/*
 * A special block number: the successor of an indirect branch, until the trace gives the target
 * address. This block's own edges are never linked.
 */
#define BLOCK_UNKNOWN 1

/* One exit of a basic block. Following an atom reads and writes nothing else. */
struct edge {
	u64 count;
	u32 next; /* the successor's byte offset in the array, which saves a multiplication */
	u32 length; /* the number of instructions in the block that the edge leaves */
};

struct basic_block {
	struct edge edges[2]; /* indexed by the atom: 1 is taken */
};

/* The rarely used fields of a basic block, kept apart so that more blocks fit in a cache line. */
struct block_info {
	struct code *code;
	u64 key; /* the key of the first instruction: see struct code */
	s32 distance; /* a direct branch's offset to its target, in bytes */
	enum branch branch : 8;
	enum flow_kind flow_kind : 8; /* of the branch, when it is taken */
};

/* Counts the indirect branches from one block to another. */
struct cached_jump {
	u64 ends; /* the source block in the upper 32 bits, and the target block in the lower */
	u64 count;
};

#define JUMP_BITS 12

struct block_cache {
	struct basic_block *blocks;
	struct block_info *infos;
	u32 nr_blocks;
	u32 *index; /* an open-addressing table from key to block number, at most half full */
	unsigned int index_bits;
	struct path_table paths;
	struct cached_jump *jumps; /* direct-mapped: a new entry evicts the old one in its slot */
	struct counts evicted_jumps;
	u64 nr_atoms; /* the atoms of segments, once they have been counted on their edges */
};

void block_cache_init(struct block_cache *cache);
void block_cache_clear(struct block_cache *cache);
/* Sends all counts to @events and resets them. The blocks stay in the cache. */
void block_cache_emit_sums(struct block_cache *cache, struct event_queue *events);

/* Describes the indirect branch that ends block @from. @to is BLOCK_UNLINKED if it is not known. */
struct code_branch block_cache_describe_jump(const struct block_cache *cache, u32 from, u32 to);

/* @path must not be cached yet. A full cache first counts and drops all of its paths. */
void block_cache_add_path(struct block_cache *cache, const struct cached_path *path);
/* Adds @count to each edge along @path, and to the indirect branch at its end. */
void block_cache_count_path(struct block_cache *cache, const struct cached_path *path, u64 count);
/* Moves the count of @jump to @evicted_jumps. */
void block_cache_evict_jump(struct block_cache *cache, struct cached_jump *jump);

/*
 * Returns the number of the block that starts at @offset, which is added if it is new. @code must
 * have a whole instruction at @offset.
 */
u32 block_cache_find(struct block_cache *cache, struct code *code, u64 offset);

/* Counts one more use of @path, and returns its number of instructions. */
static inline u64 block_cache_repeat_path(struct block_cache *cache, struct cached_path *path)
{
	if (unlikely(!++path->count))
		block_cache_count_path(cache, path, UINT16_MAX + 1);
	return path->length;
}

/*
 * Counts indirect branches from block @from to block @to. If @from is BLOCK_UNKNOWN, the count is
 * discarded later, which is faster than testing for that here.
 */
static inline void block_cache_count_jump(struct block_cache *cache, u32 from, u32 to, u64 count)
{
	u64 ends = (u64)from << 32 | to;
	/* Block numbers are dense, so this simple hash spreads them well enough. */
	struct cached_jump *jump = &cache->jumps[(from * 9 + to) % BIT(JUMP_BITS)];

	if (unlikely(jump->ends != ends)) {
		block_cache_evict_jump(cache, jump);
		jump->ends = ends;
	}
	jump->count += count;
}

/* These two return the offset in its code of a block's first or last instruction. */
static inline u64 block_first_offset(const struct block_cache *cache, u32 block)
{
	return cache->infos[block].key - cache->infos[block].code->key;
}

static inline u64 block_last_offset(const struct block_cache *cache, u32 block)
{
	return block_first_offset(cache, block) +
	       (cache->blocks[block].edges[0].length - 1ULL) * A64_SIZE;
}

#endif /* DECODE_BLOCKS_H */
