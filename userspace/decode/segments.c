// SPDX-License-Identifier: GPL-2.0
/*
 * Where a segment starts depends on the length of the one before, which would leave the CPU waiting
 * for one load after another. So vector instructions first work out, for every byte, the shape of a
 * segment that would start there. Stepping to the next segment then takes one load.
 *
 * A shape has the number of atom packets in its upper four bits, and the size of the address packet
 * in its lower four. That size is 0 if another kind of packet follows, or after eight atom packets.
 */
#include "decode/segments.h"

#define ATOMS_SHIFT 4
#define ONLY_ATOMS(count) ((count) << ATOMS_SHIFT)
#define SHAPE_ATOMS_MAX (JOINED_PACKETS_MAX + 1)

typedef u8 byte_vector __attribute__((vector_size(SEGMENT_VECTOR_SIZE)));

static inline u64 get_le64(const u8 *data)
{
	u64 value;

	memcpy(&value, data, sizeof(value));
	return le64toh(value);
}

static inline byte_vector load_vector(const u8 *data)
{
	byte_vector vector;

	memcpy(&vector, data, sizeof(vector));
	return vector;
}

static inline void store_vector(u8 *data, byte_vector vector)
{
	memcpy(data, &vector, sizeof(vector));
}

/* A comparison of vectors gives all ones where it holds. */
#define where(comparison, value) ((byte_vector)(comparison) & (value))

static inline byte_vector shapes_of_packets(const u8 *data)
{
	byte_vector header = load_vector(data), next = load_vector(data + 1);

	return where(header >= FIRST_ATOM_HEADER, ONLY_ATOMS(1)) |
	       where(header - HEADER_ADDRESS_MATCH < NR_RECENT_ADDRESSES, 1) |
	       where(header == HEADER_ADDRESS_SHORT, 2 + (next >> 7)) |
	       where(header == HEADER_ADDRESS_32, 5) | where(header == HEADER_ADDRESS_64, 9);
}

/* Reads one byte more than @size + SEGMENT_VECTOR_SIZE. */
static void find_shapes(u8 *shapes, const u8 *data, size_t size)
{
	for (size_t i = 0; i <= size; i += SEGMENT_VECTOR_SIZE)
		store_vector(shapes + i, shapes_of_packets(data + i));
	memset(shapes + size + SEGMENT_VECTOR_SIZE, 0, SEGMENT_VECTOR_SIZE);

	/* Each round doubles the bytes that a shape covers. */
	for (u8 covered = 1; covered < SHAPE_ATOMS_MAX; covered *= 2) {
		const u8 unfinished = ONLY_ATOMS(covered);

		for (size_t i = 0; i <= size; i += SEGMENT_VECTOR_SIZE) {
			byte_vector shape = load_vector(shapes + i);

			shape += where(shape == unfinished, load_vector(shapes + i + covered));
			store_vector(shapes + i, shape);
		}
	}
}

/* Returns false if too little is left for a stretch. */
static bool classify_stretch(struct segments *segments, const u8 *data, const u8 *end)
{
	const size_t margin = SEGMENT_VECTOR_SIZE + 1;
	size_t left = end - data, size;

	if (left < SEGMENT_VECTOR_SIZE + margin)
		return false;
	size = MIN((left - margin) / SEGMENT_VECTOR_SIZE * SEGMENT_VECTOR_SIZE, SEGMENT_STRETCH);
	find_shapes(segments->shapes, data, size);
	segments->from = data;
	segments->until = data + size;
	return true;
}

/* The bits of an address that come from each recent address, and from each part of the payload. */
struct address_form {
	u64 recent[NR_RECENT_ADDRESSES];
	u64 first_byte;
	u64 second_byte;
	u64 later_bytes;
} __attribute__((aligned(64)));

/* This sum differs between all forms of address packet. */
#define FORM(header, size) ((header) + (size) - HEADER_ADDRESS_MATCH)

/* The forms alternate at random, so masks select among them, and not branches. */
static inline u64 read_address(const u64 *recent, const u8 *packet, size_t size)
{
	static const struct address_form forms[] = {
		[FORM(HEADER_ADDRESS_MATCH, 1)] = { .recent[0] = ~0ULL },
		[FORM(HEADER_ADDRESS_MATCH + 1, 1)] = { .recent[1] = ~0ULL },
		[FORM(HEADER_ADDRESS_MATCH + 2, 1)] = { .recent[2] = ~0ULL },
		[FORM(HEADER_ADDRESS_SHORT, 2)] = { { ~0x1ffULL }, 0x1fc, 0, 0 },
		[FORM(HEADER_ADDRESS_SHORT, 3)] = { { ~0x1ffffULL }, 0x1fc, 0x1fe00, 0 },
		[FORM(HEADER_ADDRESS_32, 5)] = { { ~0xffffffffULL }, 0x1fc, 0xfe00, 0xffff0000 },
		[FORM(HEADER_ADDRESS_64, 9)] = { { 0 }, 0x1fc, 0xfe00, ~0xffffULL },
	};
	const struct address_form *form = &forms[FORM(*packet, size)];
	u64 payload = get_le64(packet + 1);

	return (payload << 2 & form->first_byte) | (payload << 1 & form->second_byte) |
	       (payload & form->later_bytes) | (recent[2] & form->recent[2]) |
	       (recent[1] & form->recent[1]) | (recent[0] & form->recent[0]);
}

size_t segments_read(struct segments *segments, struct scanner *scanner, const u8 *data,
		     const u8 *end)
{
	static const u64 masks[SHAPE_ATOMS_MAX + 1] = {
		0,	     BIT(8) - 1,  BIT(16) - 1, BIT(24) - 1, BIT(32) - 1,
		BIT(40) - 1, BIT(48) - 1, BIT(56) - 1, BIT(56) - 1,
	};
	u64 *address = segments->addresses, *packets = segments->packets;
	u64 recent[NR_RECENT_ADDRESSES];
	size_t at, limit;
	const u8 *from;

	if (data >= segments->until && !classify_stretch(segments, data, end))
		return 0;
	from = segments->from;
	limit = segments->until - from;
	memcpy(recent, scanner->recent_addresses, sizeof(recent));

	for (at = data - from; at < limit;) {
		size_t shape = segments->shapes[at], nr_packets = shape >> ATOMS_SHIFT;
		size_t size = shape % BIT(ATOMS_SHIFT);

		*packets = get_le64(from + at) & masks[nr_packets];
		if (unlikely(!nr_packets) && (!size || packets > segments->packets))
			break;
		if (unlikely(!size)) {
			*packets++ |= SEGMENT_NO_ADDRESS;
			at += MIN(nr_packets, JOINED_PACKETS_MAX);
			continue;
		}
		*address = read_address(recent, from + at + nr_packets, size);
		recent_addresses_push(recent, *address++);
		packets++;
		at += nr_packets + size;
	}
	segments->len = packets - segments->packets;
	for (int i = 0; i < NR_RECENT_ADDRESSES; i++)
		scanner->recent_addresses[i] = recent[i];
	return from + at - data;
}
