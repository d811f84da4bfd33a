// SPDX-License-Identifier: GPL-2.0
#include <assert.h>

#include "decode/fast.h"

/* Atoms are kept shifted by this, so that the next one is the offset of its edge in a block. */
#define ATOM_SHIFT 4
static_assert(sizeof(struct edge) == BIT(ATOM_SHIFT), "an atom must select its edge");

void fast_lose_track(struct fast *fast)
{
	fast->block = BLOCK_NOWHERE;
	fast->source = BLOCK_NOWHERE;
}

static void go_to(struct fast *fast, u64 address)
{
	fast->block = BLOCK_UNLINKED;
	fast->address = address;
}

/* From a block back to its address, which any view can look up. */
static void unlink_block(struct fast *fast)
{
	if (fast->block > BLOCK_NOWHERE)
		go_to(fast, fast->place.start + blocks_first(fast->blocks, fast->block));
}

void fast_leave_place(struct fast *fast)
{
	unlink_block(fast);
	fast->place = fast->previous = (struct mapped_code){};
}

void fast_leave_thread(struct fast *fast)
{
	fast_leave_place(fast);
	fast->source = BLOCK_NOWHERE;
}

static bool starts_instruction(struct mapped_code place, u64 address)
{
	return place_holds(place, address) && place_holds(place, address + A64_SIZE - 1) &&
	       !(address % A64_SIZE);
}

static bool change_place(struct fast *fast, u64 address)
{
	struct mapped_code place = starts_instruction(fast->previous, address) ?
					   fast->previous :
					   locator_find(fast->locator, address, true);

	if (!place.size)
		return false;
	fast->previous = fast->place;
	fast->place = place;
	return true;
}

static __always_inline bool find_place(struct fast *fast)
{
	return likely(starts_instruction(fast->place, fast->address)) ||
	       change_place(fast, fast->address);
}

/* Finds the block at the address, and counts the indirect branch that led there. */
static bool arrive(struct fast *fast)
{
	if (!find_place(fast))
		return false;
	fast->block =
		blocks_find(fast->blocks, fast->place.code, fast->address - fast->place.start);
	blocks_jump(fast->blocks, fast->source, fast->block);
	fast->source = BLOCK_NOWHERE;
	return true;
}

static void give_up(struct fast *fast)
{
	locator_count_loss(fast->locator, LOSS_INCONSISTENT);
	fast_lose_track(fast);
}

static void arrive_or_lose(struct fast *fast)
{
	if (likely(arrive(fast)))
		return;
	locator_lose(fast->locator, fast->address);
	fast_lose_track(fast);
}

static void run_off(struct fast *fast)
{
	u64 length;

	unlink_block(fast);
	length = locator_run_off(fast->locator, fast->place, fast->address);
	if (length)
		fast->address += length * A64_SIZE;
	else
		fast_lose_track(fast);
}

/* Takes an atom whose way is not linked, and links it if next time a count will do. */
static void step(struct fast *fast, bool taken, u64 *instructions)
{
	struct block_cache *blocks = fast->blocks;
	struct mapped_code place = fast->place;
	u32 number = fast->block;
	struct edge *edge = &blocks->blocks[number].edges[taken];
	enum branch branch = blocks->origins[number].branch;
	u64 last = blocks_last(blocks, number), next = last + A64_SIZE;
	s32 distance = blocks->origins[number].distance;

	if (!taken && (branch == BRANCH_ALWAYS || branch == BRANCH_INDIRECT) &&
	    code_is_checked(place.code)) {
		give_up(fast);
		return;
	}
	edge->count++;
	*instructions += edge->length;
	if (taken && branch != BRANCH_BARRIER) {
		if (!code_knows_target(place.code, distance)) {
			give_up(fast);
			return;
		}
		next = last + distance;
	}
	if (!starts_instruction(place, place.start + next)) {
		go_to(fast, place.start + next);
		return;
	}
	fast->block = blocks_find(blocks, place.code, next);
	blocks->blocks[number].edges[taken].next = fast->block * sizeof(struct basic_block);
}

/* Follows linked edges, and returns how many of the atoms are left. */
static __always_inline unsigned int walk(struct fast *fast, u64 *atoms, unsigned int count,
					 u64 *instructions)
{
	size_t at = fast->block * sizeof(struct basic_block),
	       last = fast->source * sizeof(struct basic_block);
	void *blocks = fast->blocks->blocks;
	u32 length = 0;

	/* The only branch here that the processor cannot predict is the one that ends it. */
	do {
		struct edge *edge = blocks + at + (*atoms & BIT(ATOM_SHIFT));

		if (unlikely(edge->next == BLOCK_UNLINKED))
			break;
		last = at;
		at = edge->next;
		length += edge->length;
		edge->count++;
		*atoms >>= 1;
	} while (--count);

	*instructions += length;
	fast->block = at / sizeof(struct basic_block);
	fast->source = fast->block == BLOCK_NOWHERE ? last / sizeof(struct basic_block) :
						      BLOCK_NOWHERE;
	return count;
}

/* Takes the atoms from one whose way is not linked. Returns the instructions to credit. */
static u64 follow_slowly(struct fast *fast, u64 atoms, unsigned int count)
{
	u64 instructions = 0;

	while (count && fast->block != BLOCK_NOWHERE) {
		if (!fast->blocks->origins[fast->block].branch) {
			run_off(fast);
		} else {
			step(fast, atoms & BIT(ATOM_SHIFT), &instructions);
			atoms >>= 1;
			if (!--count)
				break;
		}
		if (fast->block == BLOCK_UNLINKED)
			arrive_or_lose(fast);
		count = walk(fast, &atoms, count, &instructions);
	}
	return instructions;
}

/* Returns whether all its ways were linked. */
static __always_inline bool follow(struct fast *fast, struct atoms packet, u64 *instructions)
{
	u64 atoms = packet.bits << ATOM_SHIFT;
	unsigned int left;

	if (fast->block == BLOCK_UNLINKED)
		arrive_or_lose(fast);
	left = walk(fast, &atoms, packet.count, instructions);
	if (unlikely(left))
		*instructions += follow_slowly(fast, atoms, left);
	return !left;
}

static void take_atoms(struct fast *fast, struct atoms packet)
{
	u64 instructions = 0;

	follow(fast, packet, &instructions);
	locator_credit(fast->locator, instructions);
}

/* Walks atom packets, and keeps their path in @path if all of it was linked. Returns its length. */
static u64 explore(struct fast *fast, struct path *path, u64 start, u64 packets)
{
	u64 *totals = fast->locator->context->totals->value;
	u64 instructions = 0;
	bool linked = true;
	u32 first;

	if (fast->block == BLOCK_UNLINKED)
		arrive_or_lose(fast);
	first = fast->block;
	for (u64 rest = packets; rest;) {
		struct atoms atoms = atoms_join(&rest);

		linked &= follow(fast, atoms, &instructions);
		totals[TOTAL_ATOMS] += atoms.count;
	}
	if (!linked || instructions > UINT16_MAX)
		return instructions;
	blocks_settle(fast->blocks, path);
	*path = (struct path){
		.packets = packets,
		.start = start,
		.first = first,
		.block = fast->block,
		.source = fast->source,
		.length = instructions,
	};
	return instructions;
}

/* The start of a path from here. With an address outside the place, it is that of no path. */
static __always_inline u64 start_here(const struct fast *fast)
{
	if (fast->block == BLOCK_UNLINKED && likely(place_holds(fast->place, fast->address)))
		return fast->place.code->key + (fast->address - fast->place.start);
	return ~(u64)fast->block;
}

static __always_inline bool is_path(const struct path *path, u64 start, u64 packets)
{
	return path->packets == packets && path->start == start;
}

static __always_inline u64 repeat(struct fast *fast, struct path *path)
{
	blocks_jump(fast->blocks, fast->source, path->first);
	fast->block = path->block;
	fast->source = path->source;
	if (unlikely(++path->count == UINT16_MAX))
		blocks_settle(fast->blocks, path);
	return path->length;
}

/* Takes atom packets whose path may be new, or in another place. Returns its length. */
static __attribute__((noinline)) u64 take_path(struct fast *fast, u64 packets)
{
	struct path *path;
	u64 start;

	if (!packets)
		return 0;
	if (fast->block == BLOCK_UNLINKED && !find_place(fast))
		arrive_or_lose(fast);
	start = start_here(fast);
	path = blocks_path_slot(fast->blocks, start, packets);
	return is_path(path, start, packets) ? repeat(fast, path) :
					       explore(fast, path, start, packets);
}

static inline u64 load64(const u8 *data)
{
	u64 value;

	memcpy(&value, data, sizeof(value));
	return le64toh(value);
}

/* An atom packet is a byte with its top two bits set. Returns how many lead, and those. */
static inline size_t read_atoms(const u8 *data, u64 *packets)
{
	static const u64 masks[MOST_ATOM_PACKETS + 1] = {
		0,	    0xff,	  0xffff,	  0xffffff,
		0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
	};
	u64 word = load64(data);
	size_t count = (unsigned int)__builtin_ctzll((~word & 0xc0c0c0c0c0c0c0) | BIT(63)) / 8;

	*packets = word & masks[count];
	return count;
}

/* The same as packet_scan() for an A64 address with no context. Returns its size, or 0. */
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

size_t fast_run(struct fast *fast, struct scanner *scanner, const u8 *data, size_t size)
{
	/* Each turn reads a word of atom packets, and then an address. */
	const size_t margin = sizeof(u64) + 1 + sizeof(u64);
	const u8 *at = data, *end = data + (size > margin ? size - margin : 0);
	u64 instructions = 0, start = ~(u64)BLOCK_UNLINKED;

	while (at < end) {
		struct path *path;
		size_t length;
		u64 packets;

		at += read_atoms(at, &packets);
		path = blocks_path_slot(fast->blocks, start, packets);
		instructions += likely(is_path(path, start, packets)) ? repeat(fast, path) :
									take_path(fast, packets);

		length = read_address(scanner->recent_addresses, at);
		if (likely(length))
			go_to(fast, scanner->recent_addresses[0]);
		else if (*at < FIRST_ATOM_HEADER)
			break;
		at += length;
		start = start_here(fast);
	}
	locator_credit(fast->locator, instructions);
	return at - data;
}

static void take_exception(struct fast *fast, u64 end, bool at_target)
{
	if (at_target)
		go_to(fast, end);
	unlink_block(fast);
	if (fast->block == BLOCK_UNLINKED) {
		arrive(fast);
		locator_interrupt(fast->locator, fast->address, end);
	}
	fast_lose_track(fast);
}

/* Every branch up to the one at @source was not taken, and that one was. */
static void take_source_address(struct fast *fast, u64 source)
{
	struct mapped_code place;
	u64 last;

	unlink_block(fast);
	if (fast->block == BLOCK_NOWHERE)
		return;
	place = locator_find(fast->locator, source, true);
	if (fast->address > source)
		fast->address = source;
	if (!starts_instruction(place, fast->address)) {
		locator_lose(fast->locator, source);
		fast_lose_track(fast);
		return;
	}
	arrive(fast);
	do {
		last = place.start + blocks_last(fast->blocks, fast->block);
		if (last > source || !fast->blocks->origins[fast->block].branch)
			give_up(fast);
		else
			take_atoms(fast, (struct atoms){ last == source, 1 });
	} while (last < source && fast->block > BLOCK_NOWHERE);
}

void fast_take(struct fast *fast, const struct scanner *scanner, const struct packet *packet)
{
	u64 address = scanner->recent_addresses[0];

	if (packet->kind == PACKET_ADDRESS)
		go_to(fast, address);
	else if (packet->kind < PACKET_TRACE_ON || packet->kind == PACKET_CONTEXT)
		return;
	else if (packet->kind == PACKET_TRACE_ON || !scanner->has_context)
		fast_lose_track(fast);
	else if (packet->kind == PACKET_ATOMS)
		take_atoms(fast, packet->atoms);
	else if (packet->kind == PACKET_EXCEPTION)
		take_exception(fast, address, packet->at_target);
	else
		take_source_address(fast, address);
}
