// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "decode/blocks.h"
#include "decode/packets.h"

#define FIRST_BLOCK 2
#define FIRST_INDEX_BITS 16
#define CACHE_LINE 64
#define HUGE_PAGE (2 << 20)

static u32 capacity(const struct block_cache *blocks)
{
	return BIT(blocks->index_bits - 1);
}

/* The three arrays fill whole huge pages, which spares a fault and a TLB entry for each 4 KiB. */
static void allocate(struct block_cache *blocks, unsigned int index_bits)
{
	size_t each = sizeof(*blocks->blocks) + sizeof(*blocks->origins) + 2 * sizeof(u32);

	blocks->index_bits = index_bits;
	blocks->blocks = g_aligned_alloc(capacity(blocks), each, HUGE_PAGE);
	madvise(blocks->blocks, capacity(blocks) * each, MADV_HUGEPAGE);
	blocks->origins = (void *)(blocks->blocks + capacity(blocks));
	blocks->index = (void *)(blocks->origins + capacity(blocks));
	memset(blocks->index, 0, BIT(index_bits) * sizeof(u32));
}

void block_cache_init(struct block_cache *blocks)
{
	*blocks = (struct block_cache){
		.nr_blocks = FIRST_BLOCK,
		.paths = g_aligned_alloc0(BIT(PATH_BITS), sizeof(struct path), sizeof(struct path)),
		.jumps = g_new0(struct jump, BIT(JUMP_BITS)),
	};
	allocate(blocks, FIRST_INDEX_BITS);
	memset(blocks->blocks, 0, FIRST_BLOCK * sizeof(*blocks->blocks));
}

void block_cache_clear(struct block_cache *blocks)
{
	g_aligned_free(blocks->blocks);
	g_aligned_free(blocks->paths);
	g_free(blocks->jumps);
	counts_clear(&blocks->earlier_jumps);
}

static u32 *index_slot(const struct block_cache *blocks, u64 key)
{
	/* A new block is mostly near the last, so each cache line of code keeps to one line here. */
	size_t i = blocks_hash(key / CACHE_LINE, blocks->index_bits) ^
		   (key % CACHE_LINE / A64_SIZE);

	while (blocks->index[i] && blocks->origins[blocks->index[i]].key != key)
		i = (i + 1) & (BIT(blocks->index_bits) - 1);
	return &blocks->index[i];
}

static void grow_blocks(struct block_cache *blocks)
{
	struct block_cache old = *blocks;

	allocate(blocks, old.index_bits + 1);
	memcpy(blocks->blocks, old.blocks, old.nr_blocks * sizeof(*old.blocks));
	memcpy(blocks->origins, old.origins, old.nr_blocks * sizeof(*old.origins));
	g_aligned_free(old.blocks);
	for (u32 i = FIRST_BLOCK; i < blocks->nr_blocks; i++)
		*index_slot(blocks, blocks->origins[i].key) = i;
}

static u32 add_block(struct block_cache *blocks, struct code *code, u64 offset)
{
	enum branch branch;
	u64 length = code_scan(code, offset, &branch);
	struct block_origin origin = { .code = code, .key = code->key + offset, .branch = branch };
	struct basic_block block = { { { .length = length }, { .length = length } } };

	if (length > LONGEST_BLOCK)
		origin.branch = BRANCH_NONE;
	if (origin.branch) {
		u32 word = code_word(code, offset + (length - 1) * A64_SIZE);

		origin.flow_kind = a64_flow_kind(word);
		if (origin.branch == BRANCH_INDIRECT)
			block.edges[true].next = BLOCK_NOWHERE * sizeof(block);
		else if (origin.branch != BRANCH_BARRIER)
			origin.distance = a64_distance(word);
	}
	blocks->blocks[blocks->nr_blocks] = block;
	blocks->origins[blocks->nr_blocks] = origin;
	return blocks->nr_blocks++;
}

u32 blocks_find(struct block_cache *blocks, struct code *code, u64 offset)
{
	u32 *slot;

	if (blocks->nr_blocks == capacity(blocks))
		grow_blocks(blocks);
	/* The code is wanted if the index has no answer, so wait for both at once. */
	__builtin_prefetch(code->bytes + offset);
	__builtin_prefetch(code->bytes + MIN(offset + CACHE_LINE, code->size));
	slot = index_slot(blocks, code->key + offset);
	if (!*slot)
		*slot = add_block(blocks, code, offset);
	return *slot;
}

void blocks_retire(struct block_cache *blocks, struct jump *jump)
{
	counts_add(&blocks->earlier_jumps, jump->ends >> 32, (u32)jump->ends, jump->count);
	jump->count = 0;
}

void blocks_settle(struct block_cache *blocks, struct path *path)
{
	struct basic_block *block = &blocks->blocks[path->first];
	u64 packets = path->packets, count = path->count;

	while (count && packets) {
		struct atoms atoms = atoms_join(&packets);

		blocks->nr_atoms += count * atoms.count;
		for (; atoms.count; atoms.count--, atoms.bits >>= 1) {
			struct edge *edge = &block->edges[atoms.bits & 1];

			edge->count += count;
			block = (void *)blocks->blocks + edge->next;
		}
	}
	path->count = 0;
}

static bool has_run(const struct basic_block *block)
{
	return block->edges[false].count || block->edges[true].count;
}

static void harvest_block(struct block_cache *blocks, u32 number, struct event_queue *events)
{
	const struct block_origin *origin = &blocks->origins[number];
	u64 first = blocks_first(blocks, number), last = blocks_last(blocks, number);
	struct edge *passed = &blocks->blocks[number].edges[false];
	struct edge *taken = &blocks->blocks[number].edges[true];
	struct code *code = origin->code;
	struct code_range range = { code, COUNT_NOT_TAKEN, first, last, taken->length };
	struct code_branch branch = {
		code, last, code, last + origin->distance, origin->flow_kind, COUNT_DIRECT
	};

	if (code->nr_ran)
		events_reserve(events, code, code->nr_ran);
	code->nr_ran = 0;
	if (origin->branch == BRANCH_BARRIER) {
		passed->count += taken->count;
		taken->count = 0;
	}
	events_add_range(events, NULL, &range, passed->count);
	range.ending = COUNT_TAKEN;
	events_add_range(events, NULL, &range, taken->count);
	passed->count = 0;
	/* An indirect branch keeps its count until its known targets have been taken off. */
	if (origin->branch == BRANCH_INDIRECT)
		return;
	if (code_knows_target(code, origin->distance))
		events_add_branch(events, NULL, &branch, taken->count);
	taken->count = 0;
}

/* To BLOCK_UNLINKED, the branch was taken to somewhere unknown. */
static void harvest_jump(struct block_cache *blocks, u32 from, u32 to, u64 count,
			 struct event_queue *events)
{
	struct code_branch branch = { .counts_as = COUNT_INDIRECT };

	if (!count || from == BLOCK_NOWHERE)
		return;
	branch.code = blocks->origins[from].code;
	branch.from = blocks_last(blocks, from);
	branch.kind = blocks->origins[from].flow_kind;
	if (to != BLOCK_UNLINKED) {
		branch.target = blocks->origins[to].code;
		branch.to = blocks_first(blocks, to);
	}
	events_add_branch(events, NULL, &branch, count);
	blocks->blocks[from].edges[true].count -= count;
}

static void settle_all(struct block_cache *blocks, struct event_queue *events)
{
	const size_t ahead = 8;

	for (size_t i = 0; i < BIT(PATH_BITS); i++) {
		__builtin_prefetch(
			&blocks->blocks[blocks->paths[(i + ahead) % BIT(PATH_BITS)].first]);
		blocks_settle(blocks, &blocks->paths[i]);
	}
	events->totals->value[TOTAL_ATOMS] += blocks->nr_atoms;
	blocks->nr_atoms = 0;
}

void block_cache_emit_sums(struct block_cache *blocks, struct event_queue *events)
{
	settle_all(blocks, events);
	for (u32 i = FIRST_BLOCK; i < blocks->nr_blocks; i++)
		blocks->origins[i].code->nr_ran += has_run(&blocks->blocks[i]);
	for (u32 i = FIRST_BLOCK; i < blocks->nr_blocks; i++)
		if (has_run(&blocks->blocks[i]))
			harvest_block(blocks, i, events);

	for (size_t i = 0; i < BIT(JUMP_BITS); i++) {
		struct jump *jump = &blocks->jumps[i];

		harvest_jump(blocks, jump->ends >> 32, (u32)jump->ends, jump->count, events);
		jump->count = 0;
	}
	counts_for_each(jump, &blocks->earlier_jumps)
		harvest_jump(blocks, jump->from, jump->to, jump->count, events);
	counts_clear(&blocks->earlier_jumps);

	for (u32 i = FIRST_BLOCK; i < blocks->nr_blocks; i++)
		harvest_jump(blocks, i, BLOCK_UNLINKED, blocks->blocks[i].edges[true].count,
			     events);
}
