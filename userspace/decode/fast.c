// SPDX-License-Identifier: GPL-2.0
#include <assert.h>

#include "decode/fast.h"

/* Atoms are kept shifted left by this, so that the next atom is its edge's offset in a block. */
#define ATOM_SHIFT 4
static_assert(sizeof(struct edge) == BIT(ATOM_SHIFT), "an atom must select its edge");

/* Logs the indirect branch that awaits its target, if there is one. */
static void log_jump(struct fast_decoder *fast, u32 target)
{
	if (fast->source != BLOCK_UNKNOWN)
		run_log_append(fast->locator->log, block_steps_jump(fast->locator->context->steps,
								    fast->source, target));
}

static void forget_source(struct fast_decoder *fast)
{
	if (fast->locator->log)
		log_jump(fast, BLOCK_UNLINKED);
	fast->source = BLOCK_UNKNOWN;
}

void fast_lose_track(struct fast_decoder *fast)
{
	fast->block = BLOCK_UNKNOWN;
	forget_source(fast);
}

static void go_to(struct fast_decoder *fast, u64 address)
{
	fast->block = BLOCK_UNLINKED;
	fast->address = address;
}

/* Replaces the current block by its run-time address, which stays valid if the mappings change. */
static void unlink_block(struct fast_decoder *fast)
{
	if (fast->block > BLOCK_UNKNOWN)
		go_to(fast, fast->mapped.start + block_first_offset(fast->blocks, fast->block));
}

void fast_forget_mappings(struct fast_decoder *fast)
{
	unlink_block(fast);
	fast->mapped = fast->previous = (struct mapped_code){};
}

void fast_forget_thread(struct fast_decoder *fast)
{
	fast_forget_mappings(fast);
	forget_source(fast);
}

static bool starts_instruction(struct mapped_code mapped, u64 address)
{
	return mapped_code_contains(mapped, address) &&
	       mapped_code_contains(mapped, address + A64_SIZE - 1) && !(address % A64_SIZE);
}

static bool change_mapping(struct fast_decoder *fast, u64 address)
{
	struct mapped_code mapped = starts_instruction(fast->previous, address) ?
					    fast->previous :
					    locator_find(fast->locator, address, true);

	if (!mapped.size)
		return false;
	fast->previous = fast->mapped;
	fast->mapped = mapped;
	return true;
}

static __always_inline bool find_mapping(struct fast_decoder *fast)
{
	return likely(starts_instruction(fast->mapped, fast->address)) ||
	       change_mapping(fast, fast->address);
}

/*
 * Looks up the block at the current address, and counts the indirect branch that led there. Returns
 * false if no code is mapped at the address.
 */
static bool enter_block(struct fast_decoder *fast)
{
	if (!find_mapping(fast))
		return false;
	fast->block = block_cache_find(fast->blocks, fast->mapped.code,
				       fast->address - fast->mapped.start);
	block_cache_count_jump(fast->blocks, fast->source, fast->block);
	if (fast->locator->log && fast->source == BLOCK_UNKNOWN)
		run_log_regain_track(fast->locator->log);
	else if (fast->locator->log)
		log_jump(fast, fast->block);
	fast->source = BLOCK_UNKNOWN;
	return true;
}

void fast_settle(struct fast_decoder *fast)
{
	u32 target = BLOCK_UNLINKED;

	if (!fast->locator->log || fast->source == BLOCK_UNKNOWN)
		return;
	if (fast->block == BLOCK_UNLINKED && find_mapping(fast))
		target = block_cache_find(fast->blocks, fast->mapped.code,
					  fast->address - fast->mapped.start);
	log_jump(fast, target);
	fast->source = BLOCK_UNKNOWN;
}

void fast_hand_over(struct fast_decoder *fast)
{
	if (fast->block == BLOCK_UNLINKED && fast->source != BLOCK_UNKNOWN)
		enter_block(fast);
}

static void count_inconsistency(struct fast_decoder *fast)
{
	locator_count_loss(fast->locator, LOSS_INCONSISTENT);
	fast_lose_track(fast);
}

static void enter_block_or_count_loss(struct fast_decoder *fast)
{
	if (likely(enter_block(fast)))
		return;
	locator_count_loss_at(fast->locator, fast->address);
	fast_lose_track(fast);
}

static void run_to_end_of_code(struct fast_decoder *fast)
{
	u64 length;

	unlink_block(fast);
	length = locator_run_to_end(fast->locator, fast->mapped, fast->address);
	if (length)
		fast->address += length * A64_SIZE;
	else
		fast_lose_track(fast);
}

/*
 * Follows an atom whose edge is not linked. Links the edge if incrementing its counter will be
 * enough next time.
 */
static void take_unlinked_atom(struct fast_decoder *fast, bool taken, u64 *instructions)
{
	struct block_cache *blocks = fast->blocks;
	struct mapped_code mapped = fast->mapped;
	u32 number = fast->block;
	struct edge *edge = &blocks->blocks[number].edges[taken];
	enum branch branch = blocks->infos[number].branch;
	u64 last = block_last_offset(blocks, number), next = last + A64_SIZE;
	s32 distance = blocks->infos[number].distance;

	if (!taken && (branch == BRANCH_ALWAYS || branch == BRANCH_INDIRECT) &&
	    code_checks_atoms(mapped.code)) {
		count_inconsistency(fast);
		return;
	}
	edge->count++;
	*instructions += edge->length;
	if (fast->locator->log)
		run_log_append(fast->locator->log,
			       block_steps_edge(fast->locator->context->steps, 2 * number + taken));
	if (taken && branch != BRANCH_BARRIER) {
		if (!code_knows_target(mapped.code, distance)) {
			count_inconsistency(fast);
			return;
		}
		next = last + distance;
	}
	if (!starts_instruction(mapped, mapped.start + next)) {
		go_to(fast, mapped.start + next);
		return;
	}
	fast->block = block_cache_find(blocks, mapped.code, next);
	blocks->blocks[number].edges[taken].next = fast->block * sizeof(struct basic_block);
}

/*
 * Follows atoms until one has an unlinked edge. Returns the number of atoms that are left. @log is
 * the decoder's log, and is passed so that counting alone compiles to a loop without it.
 */
static __always_inline unsigned int walk(struct fast_decoder *fast, struct run_log *log, u64 *atoms,
					 unsigned int count, u64 *instructions)
{
	struct block_steps *table = log ? fast->locator->context->steps : NULL;
	u32 *steps = log ? run_log_reserve(log, count) : NULL;
	size_t at = fast->block * sizeof(struct basic_block),
	       last = fast->source * sizeof(struct basic_block);
	void *blocks = fast->blocks->blocks;
	u32 length = 0;

	/* The atoms select edges by address, so only the loop's exit can be mispredicted. */
	do {
		struct edge *edge = blocks + at + (*atoms & BIT(ATOM_SHIFT));

		if (unlikely(edge->next == BLOCK_UNLINKED))
			break;
		last = at;
		at = edge->next;
		length += edge->length;
		edge->count++;
		if (log)
			*steps++ = block_steps_edge(table, edge - (struct edge *)blocks);
		*atoms >>= 1;
	} while (--count);

	if (log)
		log->len = steps - log->steps;
	*instructions += length;
	fast->block = at / sizeof(struct basic_block);
	fast->source = fast->block == BLOCK_UNKNOWN ? last / sizeof(struct basic_block) :
						      BLOCK_UNKNOWN;
	return count;
}

/* Follows atoms, the first of which has an unlinked edge. Returns the number of instructions. */
static u64 follow_slowly(struct fast_decoder *fast, u64 atoms, unsigned int count)
{
	u64 instructions = 0;

	while (count && fast->block != BLOCK_UNKNOWN) {
		if (!fast->blocks->infos[fast->block].branch) {
			run_to_end_of_code(fast);
		} else {
			take_unlinked_atom(fast, atoms & BIT(ATOM_SHIFT), &instructions);
			atoms >>= 1;
			if (!--count)
				break;
		}
		if (fast->block == BLOCK_UNLINKED)
			enter_block_or_count_loss(fast);
		count = walk(fast, fast->locator->log, &atoms, count, &instructions);
	}
	return instructions;
}

/* Follows the atoms of @packet. Returns whether all of their edges were already linked. */
static __always_inline bool follow(struct fast_decoder *fast, struct run_log *log,
				   struct atoms packet, u64 *instructions)
{
	u64 atoms = packet.bits << ATOM_SHIFT;
	unsigned int left;

	if (fast->block == BLOCK_UNLINKED)
		enter_block_or_count_loss(fast);
	left = walk(fast, log, &atoms, packet.count, instructions);
	if (unlikely(left))
		*instructions += follow_slowly(fast, atoms, left);
	return !left;
}

static void take_atoms(struct fast_decoder *fast, struct atoms packet)
{
	u64 instructions = 0;

	follow(fast, fast->locator->log, packet, &instructions);
	locator_add_instructions(fast->locator, instructions);
}

/*
 * Follows atom packets one atom at a time. If every edge was linked, caches the path in the slot
 * @path. Returns the number of instructions.
 */
static u64 walk_and_cache_path(struct fast_decoder *fast, struct cached_path *path, u64 start,
			       u64 packets)
{
	u64 *totals = fast->locator->context->totals->value;
	u64 instructions = 0;
	bool linked = true;
	u32 first;

	if (fast->block == BLOCK_UNLINKED)
		enter_block_or_count_loss(fast);
	first = fast->block;
	for (u64 rest = packets; rest;) {
		struct atoms atoms = atoms_join(&rest);

		linked &= follow(fast, NULL, atoms, &instructions);
		totals[TOTAL_ATOMS] += atoms.count;
	}
	if (!linked || instructions > UINT16_MAX)
		return instructions;
	block_cache_flush_path(fast->blocks, path);
	*path = (struct cached_path){
		.packets = packets,
		.start = start,
		.first = first,
		.block = fast->block,
		.source = fast->source,
		.length = instructions,
	};
	return instructions;
}

/*
 * Returns the @start of a cached path from the current position. If the address is outside the
 * current code, the result matches no cached path.
 */
static __always_inline u64 path_start(const struct fast_decoder *fast)
{
	if (fast->block == BLOCK_UNLINKED &&
	    likely(mapped_code_contains(fast->mapped, fast->address)))
		return fast->mapped.code->key + (fast->address - fast->mapped.start);
	return ~(u64)fast->block;
}

static __always_inline bool path_matches(const struct cached_path *path, u64 start, u64 packets)
{
	return path->packets == packets && path->start == start;
}

static __always_inline u64 repeat_path(struct fast_decoder *fast, struct cached_path *path)
{
	block_cache_count_jump(fast->blocks, fast->source, path->first);
	fast->block = path->block;
	fast->source = path->source;
	if (unlikely(++path->count == UINT16_MAX))
		block_cache_flush_path(fast->blocks, path);
	return path->length;
}

/*
 * The slow case of fast_run(): the path is not cached, or starts in other code. Returns the number
 * of instructions.
 */
static __attribute__((noinline)) u64 take_path(struct fast_decoder *fast, u64 packets)
{
	struct cached_path *path;
	u64 start;

	if (!packets)
		return 0;
	if (fast->block == BLOCK_UNLINKED && !find_mapping(fast))
		enter_block_or_count_loss(fast);
	start = path_start(fast);
	path = block_cache_path_slot(fast->blocks, start, packets);
	return path_matches(path, start, packets) ? repeat_path(fast, path) :
						    walk_and_cache_path(fast, path, start, packets);
}

static inline u64 load64(const u8 *data)
{
	u64 value;

	memcpy(&value, data, sizeof(value));
	return le64toh(value);
}

/*
 * Reads the atom packets at the start of @data into @packets, and returns their number. An atom
 * packet is one byte with its top two bits set.
 */
static inline size_t read_atoms(const u8 *data, u64 *packets)
{
	static const u64 masks[JOINED_PACKETS_MAX + 1] = {
		0,	    0xff,	  0xffff,	  0xffffff,
		0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
	};
	u64 word = load64(data);
	size_t count = (unsigned int)__builtin_ctzll((~word & 0xc0c0c0c0c0c0c0) | BIT(63)) / 8;

	*packets = word & masks[count];
	return count;
}

/*
 * A faster packet_scan() for A64 address packets without a context. Returns the packet's size, or 0
 * for any other packet.
 */
static inline size_t read_address(u64 *recent_addresses, const u8 *data)
{
	u64 bytes = load64(data + 1), low = (bytes & 0x7f) << 2;

	if (likely(data[0] == HEADER_ADDRESS_SHORT)) {
		static const u64 masks[] = { 0x1ff, 0x1ffff };
		size_t two_bytes = data[1] >> 7;
		u64 changes = recent_addresses[0] ^ (low | (bytes & 0xff00) << 1);

		recent_addresses_push(recent_addresses,
				      recent_addresses[0] ^ (changes & masks[two_bytes]));
		return 2 + two_bytes;
	}
	switch (data[0]) {
	case HEADER_ADDRESS_32:
		recent_addresses_push(recent_addresses, (recent_addresses[0] & ~0xffffffffULL) |
								(bytes & 0xffff0000) |
								(bytes & 0x7f00) << 1 | low);
		return 5;
	case HEADER_ADDRESS_64:
		recent_addresses_push(recent_addresses,
				      (bytes & ~0xffffULL) | (bytes & 0x7f00) << 1 | low);
		return 9;
	case HEADER_ADDRESS_MATCH ... HEADER_ADDRESS_MATCH + NR_RECENT_ADDRESSES - 1:
		recent_addresses_push(recent_addresses,
				      recent_addresses[data[0] - HEADER_ADDRESS_MATCH]);
		return 1;
	default:
		return 0;
	}
}

/* Each iteration of a loop below reads eight bytes of atom packets, and up to nine of an address. */
static inline const u8 *end_of_loop(const u8 *data, size_t size)
{
	const size_t margin = sizeof(u64) + 1 + sizeof(u64);

	return data + (size > margin ? size - margin : 0);
}

size_t fast_run(struct fast_decoder *fast, struct scanner *scanner, const u8 *data, size_t size)
{
	const u8 *at = data, *end = end_of_loop(data, size);
	u64 instructions = 0, start = ~(u64)BLOCK_UNLINKED;

	while (at < end) {
		struct cached_path *path;
		size_t length;
		u64 packets;

		at += read_atoms(at, &packets);
		path = block_cache_path_slot(fast->blocks, start, packets);
		instructions += likely(path_matches(path, start, packets)) ?
					repeat_path(fast, path) :
					take_path(fast, packets);

		length = read_address(scanner->recent_addresses, at);
		if (likely(length))
			go_to(fast, scanner->recent_addresses[0]);
		else if (*at < FIRST_ATOM_HEADER)
			break;
		at += length;
		start = path_start(fast);
	}
	locator_add_instructions(fast->locator, instructions);
	return at - data;
}

size_t fast_run_logged(struct fast_decoder *fast, struct scanner *scanner, const u8 *data,
		       size_t size)
{
	const u8 *at = data, *end = end_of_loop(data, size);
	struct run_log *log = fast->locator->log;
	u64 instructions = 0, nr_atoms = 0;

	while (at < end) {
		size_t length;
		u64 packets;

		for (at += read_atoms(at, &packets); packets;) {
			struct atoms atoms = atoms_join(&packets);

			follow(fast, log, atoms, &instructions);
			nr_atoms += atoms.count;
		}
		length = read_address(scanner->recent_addresses, at);
		if (likely(length))
			go_to(fast, scanner->recent_addresses[0]);
		else if (*at < FIRST_ATOM_HEADER)
			break;
		at += length;
	}
	fast->locator->context->totals->value[TOTAL_ATOMS] += nr_atoms;
	locator_add_instructions(fast->locator, instructions);
	return at - data;
}

static void take_exception(struct fast_decoder *fast, u64 end, const struct packet *packet)
{
	if (packet->at_target)
		go_to(fast, end);
	unlink_block(fast);
	if (fast->block == BLOCK_UNLINKED) {
		enter_block(fast);
		locator_run_to_exception(fast->locator, fast->address, end);
	}
	fast_lose_track(fast);
	run_log_exception(fast->locator->log, end, packet->exception_type);
}

/*
 * Handles a source address packet, which says that the branch at @source was taken, and that every
 * branch before it was not.
 */
static void take_source_address(struct fast_decoder *fast, u64 source)
{
	struct mapped_code mapped;
	u64 last;

	unlink_block(fast);
	if (fast->block == BLOCK_UNKNOWN)
		return;
	mapped = locator_find(fast->locator, source, true);
	if (fast->address > source)
		fast->address = source;
	if (!starts_instruction(mapped, fast->address)) {
		locator_count_loss_at(fast->locator, source);
		fast_lose_track(fast);
		return;
	}
	enter_block(fast);
	do {
		last = mapped.start + block_last_offset(fast->blocks, fast->block);
		if (last > source || !fast->blocks->infos[fast->block].branch)
			count_inconsistency(fast);
		else
			take_atoms(fast, (struct atoms){ last == source, 1 });
	} while (last < source && fast->block > BLOCK_UNKNOWN);
}

/* For a packet after which the decoder does not know the address. */
static void take_discontinuity(struct fast_decoder *fast, enum packet_kind kind)
{
	fast_lose_track(fast);
	if (kind == PACKET_TRACE_ON)
		run_log_trace_on(fast->locator->log);
	else
		run_log_lose_track(fast->locator->log, STEP_GAP);
}

void fast_take(struct fast_decoder *fast, const struct scanner *scanner,
	       const struct packet *packet)
{
	u64 address = scanner->recent_addresses[0];

	if (packet->kind == PACKET_ADDRESS) {
		go_to(fast, address);
		run_log_address(fast->locator->log, address);
	} else if (packet->has_timestamp) {
		run_log_timestamp(fast->locator->log, scanner->timestamp);
	} else if (packet->kind < PACKET_TRACE_ON || packet->kind == PACKET_CONTEXT) {
		return;
	} else if (packet->kind <= PACKET_TRANSACTION_FAILED || !scanner->has_context) {
		take_discontinuity(fast, packet->kind);
	} else if (packet->kind == PACKET_ATOMS) {
		take_atoms(fast, packet->atoms);
	} else if (packet->kind == PACKET_EXCEPTION) {
		take_exception(fast, address, packet);
	} else {
		take_source_address(fast, address);
	}
}
