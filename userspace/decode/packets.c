// SPDX-License-Identifier: GPL-2.0
#include "decode/packets.h"

#define VERSION_ETE 0x50
#define VERSION_ETE_1_3 0x53
#define EXCEPTION_RESET 0x00
#define EXCEPTION_TRANSACTION_FAILED 0x18
/* In a context: the exception level in bits 1:0, and the security state in bits 3 and 5. */
#define CONTEXT_LEVEL_BITS 0x2b
#define CONTEXT_NON_SECURE_EL0 0x20
#define CONTEXT_NON_SECURE_EL1 0x21
#define CONTEXT_NON_SECURE_EL2 0x22

const u8 sync_packet[12] = { [11] = 0x80 };

/* Atom format 6: a run of taken branches, and one more that is taken unless bit 5 is set. */
#define RUN(n)                                             \
	[0xc0 + (n)] = { (1U << ((n) + 4)) - 1, (n) + 4 }, \
		[0xe0 + (n)] = { (1U << ((n) + 3)) - 1, (n) + 4 }

/* clang-format off */
static const struct atoms atoms_of_header[0x100] = {
	[0xf6] = { 0, 1 }, { 1, 1 },
	[0xd8] = { 0, 2 }, { 1, 2 }, { 2, 2 }, { 3, 2 },
	[0xf8] = { 0, 3 }, { 1, 3 }, { 2, 3 }, { 3, 3 }, { 4, 3 }, { 5, 3 }, { 6, 3 }, { 7, 3 },
	[0xdc] = { 0xe, 4 }, { 0x0, 4 }, { 0xa, 4 }, { 0x5, 4 },
	[0xd5] = { 0x00, 5 }, { 0x0a, 5 }, { 0x15, 5 },
	[0xf5] = { 0x1e, 5 },
	RUN(0), RUN(1), RUN(2), RUN(3), RUN(4), RUN(5), RUN(6), RUN(7), RUN(8), RUN(9), RUN(10),
	RUN(11), RUN(12), RUN(13), RUN(14), RUN(15), RUN(16), RUN(17), RUN(18), RUN(19), RUN(20),
};
/* clang-format on */

static u32 field(u32 value, int high, int low)
{
	return value >> low & ((2U << (high - low)) - 1);
}

bool packet_config_read(const struct trace_unit *unit, struct packet_config *config)
{
	u32 trcconfigr = unit->trcconfigr, vmid_size = field(unit->trcidr2, 14, 10);
	u8 version = unit->trcdevarch ? field(unit->trcdevarch, 15, 12) << 4 |
						field(unit->trcdevarch, 19, 16) :
					field(unit->trcidr1, 11, 4);

	if (vmid_size != 1 && (version == 0x40 || (vmid_size != 2 && vmid_size != 4)))
		vmid_size = 0;
	*config = (struct packet_config){
		.version = version,
		.context_id_size = field(unit->trcidr2, 9, 5) == 4 ? 4 : 0,
		.vmid_size = vmid_size,
		/*
		 * Bit 7 traces the VMID, and bit 6 the context ID. If both are traced, the VMID is
		 * the thread only if bit 15 makes it CONTEXTIDR_EL2. An ETE may always set bit 15.
		 */
		.thread_in_vmid = trcconfigr & BIT(7) &&
				  (trcconfigr & BIT(15) || !(trcconfigr & BIT(6))),
		.cycle_counts_commit = !(unit->trcidr0 & BIT(29) && unit->trcidr0 & BIT(7)),
		.waits_are_branches = unit->trcidr2 & BIT(31) && version >= 0x43,
		.max_speculation = unit->trcidr8,
		.has_q = field(trcconfigr, 14, 13) && field(unit->trcidr0, 16, 15),
		.has_return_stack = trcconfigr & BIT(12),
	};
	/* Refuse the tracing of loads and stores, of conditional instructions and of data. */
	return version >= 0x40 && !field(trcconfigr, 2, 1) && !field(trcconfigr, 10, 8) &&
	       !field(trcconfigr, 17, 16);
}

/* Reads past the end return zeros, so only packet_scan() has to check the packet's size. */
struct reader {
	const struct packet_config *config;
	struct scanner state;
	struct packet packet;
	const u8 *data;
	size_t size;
	bool bad;
};

static u8 read_byte(struct reader *reader)
{
	size_t at = reader->packet.size++;

	return at < reader->size ? reader->data[at] : 0;
}

static u64 read_bytes(struct reader *reader, int count)
{
	u64 value = 0;

	for (int i = 0; i < count; i++)
		value |= (u64)read_byte(reader) << (8 * i);
	return value;
}

/* Reads a number of up to @longest bytes. Each has seven bits, and a top bit if another follows. */
static u64 read_number(struct reader *reader, int longest)
{
	u64 value = 0;

	for (int i = 0; i < longest; i++) {
		u8 byte = read_byte(reader);

		value |= (u64)(byte & 0x7f) << (7 * i);
		if (!(byte & 0x80))
			return value;
	}
	reader->bad = true;
	return value;
}

static u64 replace_low_bits(u64 old, u64 new, int bits)
{
	return (old & ~(BIT(bits) - 1)) | new;
}

static void push_address(struct reader *reader, u64 address, bool thumb)
{
	recent_addresses_push(reader->state.recent_addresses, address);
	reader->state.thumb_bits = (reader->state.thumb_bits << 1 | thumb) &
				   (BIT(NR_RECENT_ADDRESSES) - 1);
}

/* A Thumb address has one more significant bit at the bottom. */
static void read_short_address(struct reader *reader, bool thumb)
{
	int shift = thumb ? 1 : 2, bits = 7 + shift;
	u8 first = read_byte(reader);
	u64 low = (u64)(first & 0x7f) << shift;

	if (first & 0x80) {
		low |= (u64)read_byte(reader) << bits;
		bits += 8;
	}
	push_address(reader, replace_low_bits(reader->state.recent_addresses[0], low, bits), thumb);
}

static void read_long_address(struct reader *reader, bool thumb, int size)
{
	u64 bytes = read_bytes(reader, size);
	u64 address = thumb ? (bytes & ~0xffULL) | (bytes & 0x7f) << 1 :
			      (bytes & ~0xffffULL) | (bytes & 0x7f00) << 1 | (bytes & 0x7f) << 2;

	if (size == 4 && reader->state.is_64bit)
		address = replace_low_bits(reader->state.recent_addresses[0], address, 32);
	push_address(reader, address, thumb);
}

static void read_id(struct reader *reader, int size, bool is_thread)
{
	u32 id = read_bytes(reader, size);

	reader->bad |= !size;
	if (is_thread) {
		reader->state.has_tid = true;
		reader->state.tid = id;
	}
}

static void read_context(struct reader *reader)
{
	const struct packet_config *config = reader->config;
	u8 info = read_byte(reader);

	if (info & BIT(6))
		read_id(reader, config->vmid_size, config->thread_in_vmid);
	if (info & BIT(7))
		read_id(reader, config->context_id_size, !config->thread_in_vmid);
	reader->state.has_context = true;
	reader->state.is_64bit = info & BIT(4);
	switch (info & CONTEXT_LEVEL_BITS) {
	case CONTEXT_NON_SECURE_EL0:
		reader->state.level = LEVEL_USER;
		break;
	case CONTEXT_NON_SECURE_EL1:
	case CONTEXT_NON_SECURE_EL2:
		reader->state.level = LEVEL_KERNEL;
		break;
	default:
		reader->state.level = LEVEL_OTHER;
	}
	reader->packet.has_context = true;
}

static bool read_address(struct reader *reader, u8 header)
{
	switch (header) {
	case 0x82 ... 0x83:
	case 0x85 ... 0x86:
		read_long_address(reader, header == 0x83 || header == 0x86, header < 0x85 ? 4 : 8);
		read_context(reader);
		return true;
	case HEADER_ADDRESS_MATCH ... HEADER_ADDRESS_MATCH + NR_RECENT_ADDRESSES - 1:
		push_address(reader, reader->state.recent_addresses[header - HEADER_ADDRESS_MATCH],
			     reader->state.thumb_bits & BIT(header - HEADER_ADDRESS_MATCH));
		return true;
	case HEADER_ADDRESS_SHORT ... HEADER_ADDRESS_SHORT + 1:
		read_short_address(reader, header - HEADER_ADDRESS_SHORT);
		return true;
	case HEADER_ADDRESS_32 ... HEADER_ADDRESS_32 + 1:
		read_long_address(reader, header - HEADER_ADDRESS_32, 4);
		return true;
	case HEADER_ADDRESS_64 ... HEADER_ADDRESS_64 + 1:
		read_long_address(reader, header - HEADER_ADDRESS_64, 8);
		return true;
	default:
		return false;
	}
}

static enum packet_kind read_source_address(struct reader *reader, u8 header)
{
	/* The header of the address packet that has the same payload. */
	static const u8 address_headers[] = { 0x90, 0x91, 0x92, 0,    0x95,
					      0x96, 0x9a, 0x9b, 0x9d, 0x9e };

	return reader->config->version >= VERSION_ETE &&
			       read_address(reader, address_headers[header & 0xf]) ?
		       PACKET_SOURCE_ADDRESS :
		       PACKET_BAD;
}

static enum packet_kind read_q(struct reader *reader, u8 header)
{
	u8 type = header & 0xf;
	bool address_follows = type == 0xc || type == 0xf;

	/* The other types have the payload of an address packet of up to 32 bits. */
	if (!reader->config->has_q ||
	    (!address_follows && (type > 0xb || !read_address(reader, 0x90 | type))))
		return PACKET_BAD;
	if (type != 0xf)
		read_number(reader, 5);
	return !address_follows || read_address(reader, read_byte(reader)) ? PACKET_Q : PACKET_BAD;
}

static enum packet_kind read_exception(struct reader *reader)
{
	u8 info = read_byte(reader);
	u32 type = field(info, 5, 1);

	if (reader->config->version >= VERSION_ETE &&
	    (type == EXCEPTION_RESET || type == EXCEPTION_TRANSACTION_FAILED)) {
		/* An Ignore packet in place of the address says that the address is unknown. */
		if (read_byte(reader) != HEADER_IGNORE || type == EXCEPTION_RESET)
			return PACKET_DISCARD;
		push_address(reader, 0, false);
		return PACKET_TRANSACTION_FAILED;
	}
	if (info & 0x80)
		read_byte(reader);
	reader->packet.at_target = (info & 0x41) == 0x40;
	reader->packet.exception_type = type;
	return read_address(reader, read_byte(reader)) ? PACKET_EXCEPTION : PACKET_BAD;
}

static enum packet_kind read_extension(struct reader *reader)
{
	switch (read_byte(reader)) {
	case 0x00:
		for (size_t i = 2; i < sizeof(sync_packet); i++)
			if (read_byte(reader) != sync_packet[i])
				return PACKET_BAD;
		return PACKET_SYNC;
	case 0x03:
		return PACKET_DISCARD;
	case 0x05:
		return PACKET_OVERFLOW;
	default:
		return PACKET_BAD;
	}
}

static enum packet_kind read_trace_info(struct reader *reader)
{
	enum { SECTION_SPECULATION = 2, NR_SECTIONS = 5 };
	u64 sections = read_number(reader, 1);

	for (int i = 0; i < NR_SECTIONS; i++) {
		u64 value = sections & BIT(i) ? read_number(reader, 5) : 0;

		if (i != SECTION_SPECULATION)
			continue;
		if (value > MIN(reader->config->max_speculation, SPECULATION_MAX))
			return PACKET_BAD;
		reader->packet.uncommitted = value;
	}
	memset(reader->state.recent_addresses, 0, sizeof(reader->state.recent_addresses));
	reader->state.thumb_bits = 0;
	reader->state.timestamp = 0;
	return PACKET_TRACE_INFO;
}

/* Up to eight bytes hold seven bits each, and a ninth byte holds the top eight bits. */
static void read_timestamp(struct reader *reader)
{
	u64 *timestamp = &reader->state.timestamp, low = 0;

	reader->packet.has_timestamp = true;
	for (int bits = 0; bits < 56; bits += 7) {
		u8 byte = read_byte(reader);

		low |= (u64)(byte & 0x7f) << bits;
		if (!(byte & 0x80)) {
			*timestamp = replace_low_bits(*timestamp, low, bits + 7);
			return;
		}
	}
	*timestamp = low | (u64)read_byte(reader) << 56;
}

static enum packet_kind read_cycle_count(struct reader *reader, u8 header)
{
	const struct packet_config *config = reader->config;
	s64 commits;

	if (header >= 0x10) {
		commits = field(header, 3, 2) + 1;
	} else if (header >= 0x0e) {
		commits = config->cycle_counts_commit ? (s64)read_number(reader, 5) : 0;
		if (!(header & 1))
			read_number(reader, 3);
	} else {
		commits = field(read_byte(reader), 7, 4) +
			  (header & 1 ? (s64)config->max_speculation - 15 : 1);
	}
	if (config->cycle_counts_commit)
		reader->packet.commits = CLAMP(commits, 0, config->max_speculation);
	return PACKET_CYCLE_COUNT;
}

static enum packet_kind read_speculation(struct reader *reader, u8 header)
{
	struct packet *packet = &reader->packet;

	packet->mispredicts = header >= 0x2f;
	if (header < 0x30) {
		u64 count = read_number(reader, 5);

		packet->cancels = header == HEADER_COMMIT ? 0 : count;
	} else if (header < 0x38) {
		packet->atoms.count = (header & 3) == 2 ? 2 : !!(header & 3);
		packet->cancels = header >= 0x34;
	} else {
		packet->atoms.count = header & 1;
		packet->cancels = 2 + field(header, 2, 1);
	}
	return reader->config->max_speculation ? PACKET_OTHER : PACKET_BAD;
}

static enum packet_kind other_if(bool allowed)
{
	return allowed ? PACKET_OTHER : PACKET_BAD;
}

static enum packet_kind read_packet(struct reader *reader, u8 header)
{
	u8 version = reader->config->version;

	switch (header) {
	case 0x00:
		return read_extension(reader);
	case 0x01:
		return read_trace_info(reader);
	case 0x02 ... 0x03:
		read_timestamp(reader);
		if (header & 1)
			read_number(reader, 3);
		return PACKET_OTHER;
	case HEADER_TRACE_ON:
		return PACKET_TRACE_ON;
	case 0x06:
		return read_exception(reader);
	case 0x07: /* exception return */
		return other_if(version < VERSION_ETE);
	case 0x09: /* an exception level, and a 64-bit value */
		if (version < VERSION_ETE_1_3)
			return PACKET_BAD;
		reader->packet.size += 1 + sizeof(u64);
		return PACKET_INSTRUMENTATION;
	case HEADER_TRANSACTION_START:
	case 0x0b: /* transaction commit */
		return other_if(version >= VERSION_ETE);
	case 0x0c ... 0x1f:
		return read_cycle_count(reader, header);
	case HEADER_COMMIT ... 0x3f:
		return read_speculation(reader, header);
	case HEADER_IGNORE:
		return other_if(version >= 0x43);
	case 0x71 ... 0x7f: /* event */
		return PACKET_OTHER;
	case 0x80: /* the same context as before */
		return other_if(reader->state.has_context);
	case 0x81:
		read_context(reader);
		return PACKET_CONTEXT;
	case 0x88: /* timestamp marker */
		return other_if(version >= 0x46);
	case 0xa0 ... 0xaf:
		return read_q(reader, header);
	case 0xb0 ... 0xb9:
		return read_source_address(reader, header);
	case FIRST_ATOM_HEADER ... 0xff:
		reader->packet.atoms = atoms_of_header[header];
		return PACKET_ATOMS;
	default:
		return read_address(reader, header) ? PACKET_ADDRESS : PACKET_BAD;
	}
}

struct packet packet_scan(const struct packet_config *config, struct scanner *scanner,
			  const u8 *data, size_t size)
{
	struct reader reader = { .config = config, .state = *scanner, .data = data, .size = size };

	reader.packet.kind = read_packet(&reader, read_byte(&reader));
	if (reader.packet.size > size)
		return (struct packet){ .kind = PACKET_INCOMPLETE };
	if (reader.bad || reader.packet.kind == PACKET_BAD)
		return (struct packet){ .kind = PACKET_BAD, .size = 1 };
	*scanner = reader.state;
	return reader.packet;
}

static __always_inline struct atoms join(u64 packets)
{
	struct atoms all = {};

	/* Most bytes are 0, but a mispredicted branch to skip them costs more than the loop. */
#pragma GCC unroll 8
	for (int i = JOINED_PACKETS_MAX - 1; i >= 0; i--) {
		const struct atoms *one = &atoms_of_header[(u8)(packets >> 8 * i)];

		all.bits = all.bits << one->count | one->bits;
		all.count += one->count;
	}
	return all;
}

unsigned int atoms_count(u64 packets)
{
	return join(packets).count;
}

struct atoms atoms_join(u64 *packets)
{
	struct atoms all = join(*packets);

	if (likely(all.count <= JOINED_ATOMS_MAX)) {
		*packets = 0;
		return all;
	}
	all = join((u16)*packets);
	*packets >>= 16;
	return all;
}
