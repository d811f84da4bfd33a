// SPDX-License-Identifier: GPL-2.0
#include "decode/fast_segments.h"

/* Returns the key of @address in @mapped, or 0 if no cached path can start or end there. */
static u32 path_key(struct mapped_code mapped, u64 address)
{
	if (!starts_instruction(mapped, address) || mapped.code->key + mapped.size > UINT32_MAX)
		return 0;
	return mapped.code->key + (address - mapped.start);
}

static u32 key_of_position(const struct fast_decoder *fast)
{
	u64 key = fast->block > BLOCK_UNKNOWN ? fast->blocks->infos[fast->block].key : 0;

	return key <= UINT32_MAX ? key : 0;
}

/* Follows a path that is not cached, and caches it if it can. Returns the number of instructions. */
static u64 take_new_path(struct fast_decoder *fast, u64 ends, u64 packets, u64 target)
{
	struct cached_path path = { .ends = ends, .packets = packets, .first = fast->block };
	u64 instructions = 0;
	bool linked = fast_follow_packets(fast, packets, &instructions);

	path.source = fast->source;
	if (path_target(ends)) {
		fast_go_to(fast, target);
		fast_enter_block(fast);
	}
	path.block = fast->block;
	path.length = instructions;
	if (linked && path_start(ends) && instructions <= UINT16_MAX)
		block_cache_add_path(fast->blocks, &path);
	return instructions;
}

/*
 * Logs a cached path step by step, and makes those steps its sequence. Many paths run only once, so
 * a new path gets no sequence. Returns the number of instructions.
 */
static u64 make_sequence(struct fast_decoder *fast, const struct cached_path *path, u64 target)
{
	struct run_log *log = fast->locator->log;
	size_t first = log->len;
	u64 instructions = 0;

	fast_follow_packets(fast, path->packets, &instructions);
	if (path_target(path->ends)) {
		fast_go_to(fast, target);
		fast_enter_block(fast);
	}
	/* An address that no indirect branch led to does more to the log than add a step. */
	if (!path_target(path->ends) || path->source != BLOCK_UNKNOWN)
		*path_table_sequence(&fast->blocks->paths, path) =
			block_steps_path(fast->locator->context->steps, path, log->numbers + first,
					 log->len - first);
	return instructions;
}

/* Returns whether @path, which may be NULL, can be taken without following its atoms. */
static __always_inline bool can_repeat(const struct path_table *paths, const struct run_log *log,
				       const struct cached_path *path)
{
	return path && (!log || *path_table_sequence(paths, path));
}

/* Returns the number of instructions. */
static __always_inline u64 repeat_path(struct block_cache *blocks, struct run_log *log,
				       struct cached_path *path)
{
	if (log)
		run_log_append_sequence(log, *path_table_sequence(&blocks->paths, path));
	return block_cache_repeat_path(blocks, path);
}

/* For atoms whose address is not known. Returns the number of instructions, which is 0. */
static u64 skip_path(struct fast_decoder *fast, u64 packets, const u64 *target)
{
	fast->blocks->nr_atoms += atoms_count(packets);
	if (target)
		fast_go_to(fast, *target);
	return 0;
}

/*
 * Follows @packets, and then goes to *@target unless that is NULL. The caller must know that an atom
 * follows the target. Returns the number of instructions.
 */
static __always_inline u64 take_path(struct fast_decoder *fast, struct run_log *log, u64 packets,
				     const u64 *target)
{
	struct mapped_code mapped = {};
	struct cached_path *path;
	u64 ends, instructions;

	if (fast->block == BLOCK_UNLINKED)
		fast_enter_block_or_count_loss(fast);
	if (fast->block == BLOCK_UNKNOWN)
		return skip_path(fast, packets, target);
	if (target)
		mapped = likely(starts_instruction(fast->mapped, *target)) ?
				 fast->mapped :
				 fast_find_other_mapping(fast, *target);
	ends = path_ends(key_of_position(fast), target ? path_key(mapped, *target) : 0);

	path = path_table_find(&fast->blocks->paths, ends, packets);
	if (can_repeat(&fast->blocks->paths, log, path)) {
		instructions = repeat_path(fast->blocks, log, path);
		fast->block = path->block;
		fast->source = path_target(ends) ? BLOCK_UNKNOWN : path->source;
		if (path_target(ends) && mapped.start != fast->mapped.start)
			fast_change_mapping(fast, mapped);
	} else if (path) {
		instructions = make_sequence(fast, path, target ? *target : 0);
	} else {
		instructions = take_new_path(fast, ends, packets, target ? *target : 0);
	}
	if (target && !path_target(ends))
		fast_go_to(fast, *target);
	return instructions;
}

/* The next segment's packets, and the next address. */
struct segment_position {
	const u64 *packets;
	const u64 *address;
};

/*
 * Takes the segments from @at up to @end, for as long as their paths are cached and stay in the
 * current code. An atom must follow each of them.
 *
 * Most of the trace goes through this loop. A lookup seldom depends on the one before, so the CPU
 * overlaps their cache misses.
 */
static __always_inline struct segment_position repeat_paths(struct fast_decoder *fast,
							    struct run_log *log,
							    struct segment_position at,
							    const u64 *end, u64 *instructions)
{
	const struct mapped_code mapped = fast->mapped;
	struct block_cache *blocks = fast->blocks;
	const struct path_table paths = blocks->paths;
	u64 start = key_of_position(fast), length = 0;
	const u64 key = start ? path_key(mapped, mapped.start) : 0;
	u32 block = fast->block;

	for (end = key ? end : at.packets; at.packets < end; at.packets++) {
		u64 packets = *at.packets;
		struct cached_path *path;

		if (unlikely(packets & SEGMENT_NO_ADDRESS)) {
			path = path_table_find(&paths, path_ends(start, 0),
					       packets & ~SEGMENT_NO_ADDRESS);
			if (!can_repeat(&paths, log, path) || path->block == BLOCK_UNKNOWN)
				break;
			start = blocks->infos[path->block].key;
		} else {
			u64 offset = *at.address - mapped.start;

			if (unlikely(offset >= mapped.size))
				break;
			path = path_table_find(&paths, path_ends(start, key + offset), packets);
			if (unlikely(!can_repeat(&paths, log, path)))
				break;
			start = key + offset;
			at.address++;
		}
		length += repeat_path(blocks, log, path);
		block = path->block;
	}
	fast->block = block;
	*instructions += length;
	return at;
}

/* The two forms of that loop are not inlined, so that each has all the registers to itself. */
static __attribute__((noinline)) struct segment_position count_repeats(struct fast_decoder *fast,
								       struct segment_position at,
								       const u64 *end,
								       u64 *instructions)
{
	return repeat_paths(fast, NULL, at, end, instructions);
}

static __attribute__((noinline, nonnull)) struct segment_position log_repeats(
	struct fast_decoder *fast, struct run_log *log, struct segment_position at, const u64 *end,
	u64 *instructions)
{
	return repeat_paths(fast, log, at, end, instructions);
}

static __always_inline u64 take_segments(struct fast_decoder *fast, struct run_log *log,
					 const struct segments *segments)
{
	struct segment_position at = { segments->packets, segments->addresses };
	const u64 *last = &segments->packets[segments->len - 1];
	u64 instructions = 0;

	while (at.packets <= last) {
		const u64 *address;
		u64 packets;

		at = log ? log_repeats(fast, log, at, last, &instructions) :
			   count_repeats(fast, at, last, &instructions);
		address = *at.packets & SEGMENT_NO_ADDRESS ? NULL : at.address++;
		packets = *at.packets & ~SEGMENT_NO_ADDRESS;
		if (packets)
			instructions +=
				take_path(fast, log, packets, at.packets < last ? address : NULL);
		if (address && (!packets || at.packets == last))
			fast_go_to(fast, *address);
		at.packets++;
	}
	return instructions;
}

void fast_take_segments(struct fast_decoder *fast, const struct segments *segments)
{
	struct run_log *log = fast->locator->log;

	locator_add_instructions(fast->locator, log ? take_segments(fast, log, segments) :
						      take_segments(fast, NULL, segments));
}
