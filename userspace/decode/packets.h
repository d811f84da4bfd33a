/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Parses the packets of ETMv4 and ETE instruction trace (Arm IHI 0064, chapter 6). Both decoders
 * rely on this parser to find where packets start and which are malformed, so OpenCSD only ever
 * receives well-formed packets.
 */
#ifndef DECODE_PACKETS_H
#define DECODE_PACKETS_H

#include "input/capture.h"

/* Non-secure EL0, non-secure EL1 or EL2, and anything else. */
enum level { LEVEL_USER, LEVEL_KERNEL, LEVEL_OTHER };

#define PACKET_SIZE_MAX 64
#define FIRST_ATOM_HEADER 0xc0

#define HEADER_TRACE_ON 0x04
#define HEADER_TRANSACTION_START 0x0a
#define HEADER_COMMIT 0x2d
#define HEADER_IGNORE 0x70
#define HEADER_ADDRESS_MATCH 0x90
#define HEADER_ADDRESS_SHORT 0x95
#define HEADER_ADDRESS_32 0x9a
#define HEADER_ADDRESS_64 0x9d
#define NR_RECENT_ADDRESSES 3
/* In trace elements. No CPU speculates nearly this far. */
#define SPECULATION_MAX 4096

extern const u8 sync_packet[12];

/* Branch outcomes. The oldest is in the lowest bit, and 1 means taken. */
struct atoms {
	u64 bits;
	unsigned int count;
};

/*
 * The most packets that atoms_join() takes, and the most atoms that it returns. One packet has up
 * to 24 atoms.
 */
#define JOINED_PACKETS_MAX 7
#define JOINED_ATOMS_MAX 56

/* The packet options of a trace unit, as its registers give them. */
struct packet_config {
	u8 version; /* 0x43 is ETMv4.3, and ETE begins at 0x50 */
	u8 context_id_size;
	u8 vmid_size;
	bool thread_in_vmid;
	bool cycle_counts_commit;
	bool waits_are_branches;
	u32 max_speculation; /* in trace elements; 0 if the trace unit does not speculate */
	bool has_q;
	bool has_return_stack;
};

/* The state that earlier packets have set. A decoder starts with all zeros. */
struct scanner {
	u64 recent_addresses[NR_RECENT_ADDRESSES]; /* the latest address first */
	u8 thumb_bits; /* a bit for each recent address that is of Thumb code */
	bool has_context;
	bool is_64bit;
	enum level level;
	bool has_tid;
	u32 tid;
	u64 timestamp; /* in timer ticks; a timestamp packet holds only the bits that changed */
};

enum packet_kind {
	PACKET_INCOMPLETE,
	PACKET_BAD,
	PACKET_OTHER, /* does not affect the path, such as a timestamp */
	PACKET_CYCLE_COUNT,
	PACKET_INSTRUMENTATION, /* a value that the program put into the trace */
	PACKET_SYNC,
	PACKET_TRACE_INFO,
	PACKET_TRACE_ON,
	PACKET_TRANSACTION_FAILED,
	PACKET_OVERFLOW,
	PACKET_DISCARD, /* or any other packet after which a decoder must reset */
	PACKET_ATOMS,
	PACKET_CONTEXT,
	/* After each of these four, the packet's address is recent_addresses[0]. */
	PACKET_ADDRESS,
	PACKET_EXCEPTION, /* includes the address packet that follows it */
	PACKET_SOURCE_ADDRESS,
	PACKET_Q,
};

struct packet {
	enum packet_kind kind;
	size_t size;
	struct atoms atoms;
	u32 cancels; /* the number of recent elements to cancel, after adding @atoms */
	u32 commits; /* of a cycle count: the number of oldest elements that it commits */
	u32 uncommitted; /* of a Trace Info: the number of earlier elements that are speculative */
	bool mispredicts; /* inverts the latest atom that was not cancelled */
	bool has_context;
	bool has_timestamp;
	bool at_target; /* the exception's address is also the target of the last branch */
	u8 exception_type;
};

/* Whether nothing after @packet can be decoded until the next synchronisation. */
static inline bool packet_ends_sync(const struct packet *packet)
{
	return packet->kind == PACKET_BAD || packet->kind == PACKET_OVERFLOW ||
	       packet->kind == PACKET_DISCARD;
}

/* Returns false if neither decoder supports the way in which @unit was configured. */
bool packet_config_read(const struct trace_unit *unit, struct packet_config *config);
/* Parses the packet at @data and updates @scanner, unless the packet is incomplete or bad. */
struct packet packet_scan(const struct packet_config *config, struct scanner *scanner,
			  const u8 *data, size_t size);

/*
 * Joins the atoms of the one-byte packets in @packets, lowest byte first, and removes the packets
 * that it has used. A byte of 0 stands for no packet.
 */
struct atoms atoms_join(u64 *packets);
/* Returns the number of atoms in all of @packets, which has the same form. */
unsigned int atoms_count(u64 packets);

static inline void recent_addresses_push(u64 *recent_addresses, u64 address)
{
	recent_addresses[2] = recent_addresses[1];
	recent_addresses[1] = recent_addresses[0];
	recent_addresses[0] = address;
}

#endif /* DECODE_PACKETS_H */
