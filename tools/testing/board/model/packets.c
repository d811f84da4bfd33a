// SPDX-License-Identifier: GPL-2.0
#include "packets.h"

#include <glib.h>
#include <string.h>

enum header {
	EXTENSION = 0x00,
	TRACE_INFO = 0x01,
	TIMESTAMP = 0x02,
	TRACE_ON = 0x04,
	EXCEPTION = 0x06,
	EXCEPTION_RETURN = 0x07,
	ADDRESS_64_WITH_CONTEXT = 0x85,
	ADDRESS_MATCH = 0x90,
	ADDRESS_SHORT = 0x95,
	ADDRESS_32 = 0x9a,
	ADDRESS_64 = 0x9d,
	ATOMS_6 = 0xc0,
	ATOMS_2 = 0xd8,
	ATOMS_1 = 0xf6,
	ATOMS_3 = 0xf8,
};

#define EXTENSION_OVERFLOW 0x05
#define MORE 0x80
#define MAX_ATOMS 24

#define CONTEXT_AARCH64 0x10
#define CONTEXT_NON_SECURE 0x20
#define CONTEXT_HAS_VMID 0x40
#define CONTEXT_HAS_ID 0x80

/* Formats 5 and 4 each have four fixed patterns. */
static const struct {
	uint8_t header, count, atoms;
} patterns[] = {
	{ 0xf5, 5, 0x1e }, { 0xd5, 5, 0x00 }, { 0xd6, 5, 0x0a }, { 0xd7, 5, 0x15 },
	{ 0xdc, 4, 0x0e }, { 0xdd, 4, 0x00 }, { 0xde, 4, 0x0a }, { 0xdf, 4, 0x05 },
};

static void put(struct packets *p, uint8_t byte)
{
	p->bytes[p->length++] = byte;
	p->since_sync++;
}

static void put_integer(struct packets *p, uint64_t value, unsigned int size)
{
	for (; size; size--, value >>= 8)
		put(p, value);
}

static uint32_t low_bits(uint32_t value, unsigned int count)
{
	return value & ((1u << count) - 1);
}

/* Writes as many of the oldest atoms as one packet can hold, and returns their number. */
static unsigned int put_atoms(struct packets *p)
{
	static const uint8_t verbatim[] = { 0, ATOMS_1, ATOMS_2, ATOMS_3 };
	unsigned int count = MIN(__builtin_ctz(~p->atoms) + 1u, p->nr_atoms);

	/* Format 6 is three or more taken branches, and then one atom of either kind. */
	if (count >= 4) {
		put(p, ATOMS_6 | !(p->atoms >> (count - 1) & 1) << 5 | (count - 4));
		return count;
	}
	for (size_t i = 0; p->nr_atoms >= 4 && i < G_N_ELEMENTS(patterns); i++) {
		count = patterns[i].count;
		if (count <= p->nr_atoms && low_bits(p->atoms, count) == patterns[i].atoms) {
			put(p, patterns[i].header);
			return count;
		}
	}
	count = MIN(p->nr_atoms, 3);
	put(p, verbatim[count] | low_bits(p->atoms, count));
	return count;
}

static void pack_atoms(struct packets *p)
{
	unsigned int count = put_atoms(p);

	p->atoms >>= count;
	p->nr_atoms -= count;
}

void packets_atom(struct packets *p, bool taken)
{
	p->atoms |= (uint32_t)taken << p->nr_atoms++;
	/* Wait for as long as another atom could make the packet denser. */
	if (p->nr_atoms == MAX_ATOMS || (p->nr_atoms >= 5 && low_bits(~p->atoms, p->nr_atoms)))
		pack_atoms(p);
}

void packets_flush_atoms(struct packets *p)
{
	while (p->nr_atoms)
		pack_atoms(p);
}

static void start_packet(struct packets *p, uint8_t header)
{
	packets_flush_atoms(p);
	put(p, header);
}

static void remember_address(struct packets *p, uint64_t address)
{
	p->addresses[2] = p->addresses[1];
	p->addresses[1] = p->addresses[0];
	p->addresses[0] = address;
}

static void put_long_address(struct packets *p, uint8_t header, uint64_t address, unsigned int size)
{
	start_packet(p, header);
	put(p, address >> 2 & 0x7f);
	put(p, address >> 9 & 0x7f);
	put_integer(p, address >> 16, size - 2);
}

void packets_address(struct packets *p, uint64_t address)
{
	uint64_t changed = address ^ p->addresses[0];
	unsigned int match = 0;

	while (match < G_N_ELEMENTS(p->addresses) && p->addresses[match] != address)
		match++;

	if (match < G_N_ELEMENTS(p->addresses)) {
		start_packet(p, ADDRESS_MATCH + match);
	} else if (changed >> 32) {
		put_long_address(p, ADDRESS_64, address, 8);
	} else if (changed >> 17) {
		put_long_address(p, ADDRESS_32, address, 4);
	} else if (changed >> 9) {
		start_packet(p, ADDRESS_SHORT);
		put(p, address >> 2 | MORE);
		put(p, address >> 9);
	} else {
		start_packet(p, ADDRESS_SHORT);
		put(p, address >> 2 & ~MORE);
	}
	remember_address(p, address);
}

void packets_address_with_context(struct packets *p, uint64_t address,
				  const struct context *context)
{
	put_long_address(p, ADDRESS_64_WITH_CONTEXT, address, 8);
	remember_address(p, address);
	put(p, context->el | CONTEXT_AARCH64 | CONTEXT_NON_SECURE |
		       (context->vmid_size ? CONTEXT_HAS_VMID : 0) |
		       (context->context_id_size ? CONTEXT_HAS_ID : 0));
	put_integer(p, context->vmid, context->vmid_size);
	put_integer(p, context->context_id, context->context_id_size);
}

void packets_exception(struct packets *p, enum exception_type type, uint64_t address,
		       bool is_target)
{
	start_packet(p, EXCEPTION);
	put(p, type << 1 | (is_target ? 0x40 : 0x01));
	packets_address(p, address);
}

void packets_exception_return(struct packets *p)
{
	start_packet(p, EXCEPTION_RETURN);
}

void packets_timestamp(struct packets *p, uint64_t timestamp)
{
	uint64_t changed = p->timestamp ? timestamp ^ p->timestamp : UINT64_MAX;
	unsigned int shift = 0;

	/* Each byte holds seven bits, up to the highest changed bit. The ninth byte holds eight. */
	start_packet(p, TIMESTAMP);
	for (; shift < 56 && changed >> (shift + 7); shift += 7)
		put(p, timestamp >> shift | MORE);
	put(p, timestamp >> shift & (shift < 56 ? 0x7f : 0xff));
	p->timestamp = timestamp;
}

void packets_trace_on(struct packets *p)
{
	start_packet(p, TRACE_ON);
}

void packets_overflow(struct packets *p)
{
	start_packet(p, EXTENSION);
	put(p, EXTENSION_OVERFLOW);
}

void packets_sync(struct packets *p, bool has_info)
{
	start_packet(p, EXTENSION);
	put_integer(p, 0, 10);
	put(p, 0x80);

	/* The only section is INFO, which says that no optional kind of trace is on. */
	put(p, TRACE_INFO);
	put(p, has_info);
	if (has_info)
		put(p, 0x00);

	memset(p->addresses, 0, sizeof(p->addresses));
	p->timestamp = 0;
	p->since_sync = 0;
}
