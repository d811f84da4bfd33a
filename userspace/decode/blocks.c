// SPDX-License-Identifier: GPL-2.0
#include "decode/blocks.h"
#include "decode/packets.h"
#include "util/hash.h"
#include "util/huge_pages.h"

#define FIRST_BLOCK 2
#define FIRST_INDEX_BITS 16
#define CACHE_LINE 64

static u32 capacity(const struct block_cache *cache)
{
	return BIT(cache->index_bits - 1);
}

/* Allocates the blocks, their infos and the index together. */
static void allocate(struct block_cache *cache, unsigned int index_bits)
{
	size_t bytes_per_block = sizeof(*cache->blocks) + sizeof(*cache->infos) + 2 * sizeof(u32);

	cache->index_bits = index_bits;
	cache->blocks = huge_pages_alloc(capacity(cache), bytes_per_block);
	cache->infos = (void *)(cache->blocks + capacity(cache));
	cache->index = (void *)(cache->infos + capacity(cache));
	memset(cache->index, 0, BIT(index_bits) * sizeof(u32));
}

void block_cache_init(struct block_cache *cache)
{
	*cache = (struct block_cache){
		.nr_blocks = FIRST_BLOCK,
		.paths.entries = huge_pages_alloc(1, HUGE_PAGE_SIZE),
		.jumps = g_new0(struct cached_jump, BIT(JUMP_BITS)),
	};
	cache->paths.sequences = (void *)(cache->paths.entries + PATHS_MAX);
	cache->paths.index = (void *)(cache->paths.sequences + PATHS_MAX);
	path_table_reset(&cache->paths);
	allocate(cache, FIRST_INDEX_BITS);
	memset(cache->blocks, 0, FIRST_BLOCK * sizeof(*cache->blocks));
}

void block_cache_clear(struct block_cache *cache)
{
	g_aligned_free(cache->blocks);
	g_aligned_free(cache->paths.entries);
	g_free(cache->jumps);
	counts_clear(&cache->evicted_jumps);
}

static u32 *index_slot(const struct block_cache *cache, u64 key)
{
	/*
	 * Successive lookups are mostly of nearby blocks, so blocks that start in one cache line of
	 * code get slots in one cache line of the index.
	 */
	size_t i = hash_64(key / CACHE_LINE, cache->index_bits) ^ (key % CACHE_LINE / A64_SIZE);

	while (cache->index[i] && cache->infos[cache->index[i]].key != key)
		i = (i + 1) & (BIT(cache->index_bits) - 1);
	return &cache->index[i];
}

static void grow_blocks(struct block_cache *cache)
{
	struct block_cache old = *cache;

	allocate(cache, old.index_bits + 1);
	memcpy(cache->blocks, old.blocks, old.nr_blocks * sizeof(*old.blocks));
	memcpy(cache->infos, old.infos, old.nr_blocks * sizeof(*old.infos));
	g_aligned_free(old.blocks);
	for (u32 i = FIRST_BLOCK; i < cache->nr_blocks; i++)
		*index_slot(cache, cache->infos[i].key) = i;
}

static u32 add_block(struct block_cache *cache, struct code *code, u64 offset)
{
	enum branch branch;
	u64 length = code_scan(code, offset, &branch);
	struct block_info info = { .code = code, .key = code->key + offset, .branch = branch };
	struct basic_block block = { { { .length = length }, { .length = length } } };

	if (length > BLOCK_LENGTH_MAX)
		info.branch = BRANCH_NONE;
	if (info.branch) {
		u32 word = code_word(code, offset + (length - 1) * A64_SIZE);

		info.flow_kind = a64_flow_kind(word);
		if (info.branch == BRANCH_INDIRECT)
			block.edges[true].next = BLOCK_UNKNOWN * sizeof(block);
		else if (info.branch != BRANCH_BARRIER)
			info.distance = a64_branch_offset(word);
	}
	cache->blocks[cache->nr_blocks] = block;
	cache->infos[cache->nr_blocks] = info;
	return cache->nr_blocks++;
}

u32 block_cache_find(struct block_cache *cache, struct code *code, u64 offset)
{
	u32 *slot;

	if (cache->nr_blocks == capacity(cache))
		grow_blocks(cache);
	/* A miss in the index leads to reading the code, so let the two cache misses overlap. */
	__builtin_prefetch(code->bytes + offset);
	__builtin_prefetch(code->bytes + MIN(offset + CACHE_LINE, code->size));
	slot = index_slot(cache, code->key + offset);
	if (!*slot)
		*slot = add_block(cache, code, offset);
	return *slot;
}

void block_cache_evict_jump(struct block_cache *cache, struct cached_jump *jump)
{
	counts_add(&cache->evicted_jumps, jump->ends >> 32, (u32)jump->ends, jump->count);
	jump->count = 0;
}

void block_cache_count_path(struct block_cache *cache, const struct cached_path *path, u64 count)
{
	struct basic_block *block = &cache->blocks[path->first];
	void *blocks = cache->blocks;
	u64 packets = path->packets;

	if (path_target(path->ends))
		block_cache_count_jump(cache, path->source, path->block, count);
	while (packets) {
		struct atoms atoms = atoms_join(&packets);

		cache->nr_atoms += count * atoms.count;
		for (; atoms.count; atoms.count--, atoms.bits >>= 1) {
			struct edge *edge = &block->edges[atoms.bits & 1];

			edge->count += count;
			block = blocks + edge->next;
		}
	}
}

static void flush_paths(struct block_cache *cache)
{
	struct cached_path *path = cache->paths.entries;

	for (; path < cache->paths.entries + cache->paths.len; path++) {
		if (path->count)
			block_cache_count_path(cache, path, path->count);
		path->count = 0;
	}
}

void block_cache_add_path(struct block_cache *cache, const struct cached_path *path)
{
	struct path_table *paths = &cache->paths;

	if (paths->len == PATHS_MAX) {
		flush_paths(cache);
		path_table_reset(paths);
	}
	path_table_add(paths, path);
}

static bool has_run(const struct basic_block *block)
{
	return block->edges[false].count || block->edges[true].count;
}

static void emit_block(struct block_cache *cache, u32 number, struct event_queue *events)
{
	const struct block_info *info = &cache->infos[number];
	u64 first = block_first_offset(cache, number), last = block_last_offset(cache, number);
	struct edge *not_taken = &cache->blocks[number].edges[false];
	struct edge *taken = &cache->blocks[number].edges[true];
	struct code *code = info->code;
	struct code_range range = { code, COUNT_NOT_TAKEN, first, last, taken->length };
	struct code_branch branch = {
		code, last, code, last + info->distance, info->flow_kind, COUNT_DIRECT, false
	};

	if (code->nr_blocks_run)
		events_reserve(events, code, code->nr_blocks_run);
	code->nr_blocks_run = 0;
	if (info->branch == BRANCH_BARRIER) {
		not_taken->count += taken->count;
		taken->count = 0;
	}
	events_add_range(events, NULL, &range, not_taken->count);
	range.ending = COUNT_TAKEN;
	events_add_range(events, NULL, &range, taken->count);
	not_taken->count = 0;
	/* emit_jump() subtracts each known target from the count, and the rest is reported last. */
	if (info->branch == BRANCH_INDIRECT)
		return;
	if (code_knows_target(code, info->distance))
		events_add_branch(events, NULL, &branch, taken->count);
	taken->count = 0;
}

struct code_branch block_cache_describe_jump(const struct block_cache *cache, u32 from, u32 to)
{
	struct code_branch branch = {
		.code = cache->infos[from].code,
		.from = block_last_offset(cache, from),
		.kind = cache->infos[from].flow_kind,
		.counts_as = COUNT_INDIRECT,
	};

	if (to != BLOCK_UNLINKED) {
		branch.target = cache->infos[to].code;
		branch.to = block_first_offset(cache, to);
	}
	return branch;
}

static void emit_jump(struct block_cache *cache, u32 from, u32 to, u64 count,
		      struct event_queue *events)
{
	struct code_branch branch;

	if (!count || from == BLOCK_UNKNOWN)
		return;
	branch = block_cache_describe_jump(cache, from, to);
	events_add_branch(events, NULL, &branch, count);
	cache->blocks[from].edges[true].count -= count;
}

void block_cache_emit_sums(struct block_cache *cache, struct event_queue *events)
{
	flush_paths(cache);
	events->totals->value[TOTAL_ATOMS] += cache->nr_atoms;
	cache->nr_atoms = 0;
	for (u32 i = FIRST_BLOCK; i < cache->nr_blocks; i++)
		cache->infos[i].code->nr_blocks_run += has_run(&cache->blocks[i]);
	for (u32 i = FIRST_BLOCK; i < cache->nr_blocks; i++)
		if (has_run(&cache->blocks[i]))
			emit_block(cache, i, events);

	for (size_t i = 0; i < BIT(JUMP_BITS); i++) {
		struct cached_jump *jump = &cache->jumps[i];

		emit_jump(cache, jump->ends >> 32, (u32)jump->ends, jump->count, events);
		jump->count = 0;
	}
	counts_for_each(jump, &cache->evicted_jumps)
		emit_jump(cache, jump->from, jump->to, jump->count, events);
	counts_clear(&cache->evicted_jumps);

	for (u32 i = FIRST_BLOCK; i < cache->nr_blocks; i++)
		emit_jump(cache, i, BLOCK_UNLINKED, cache->blocks[i].edges[true].count, events);
}
