/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The packets of ETMv4 and ETE instruction trace (Arm IHI 0064, chapter 6). Both
 * decoders rely on this to say where packets start and which are malformed, so
 * OpenCSD is only ever given well-formed ones.
 */
#ifndef DECODE_PACKETS_H
#define DECODE_PACKETS_H

#include "input/capture.h"

#define LONGEST_PACKET 64
#define FIRST_ATOM_HEADER 0xc0

#define HEADER_TRACE_ON 0x04
#define HEADER_TRANSACTION_START 0x0a
#define HEADER_ADDRESS_MATCH 0x90
#define HEADER_ADDRESS_SHORT 0x95
#define HEADER_ADDRESS_32 0x9a
#define HEADER_ADDRESS_64 0x9d
#define NR_RECENT_ADDRESSES 3

extern const u8 sync_packet[12];

/* The outcomes, oldest in the lowest bit and 1 for taken. */
struct atoms {
	u64 bits;
	unsigned int count;
};

/* What atoms_join() takes, and what it gives. A packet has up to 24 atoms. */
#define MOST_ATOM_PACKETS 7
#define MOST_ATOMS 56

/* What a trace unit's registers say about its packets. */
struct packet_config {
	u8 version; /* 0x43 is ETMv4.3, and ETE begins at 0x50 */
	u8 context_id_size;
	u8 vmid_size;
	bool thread_in_vmid;
	bool cycle_counts_commit;
	bool waits_are_branches;
	bool speculates;
	bool has_q;
	bool has_return_stack;
};

/* What earlier packets have established. All zeros at a synchronisation. */
struct scanner {
	u64 recent_addresses[NR_RECENT_ADDRESSES]; /* the latest address first */
	u8 thumbs; /* a bit for each of those that is of Thumb code */
	bool has_context;
	bool is_64bit;
	bool has_tid;
	u32 tid;
	u64 timestamp; /* in timer ticks; a timestamp packet holds only the bits that changed */
};

enum packet_kind {
	PACKET_INCOMPLETE,
	PACKET_BAD,
	PACKET_OTHER, /* has no bearing on the path */
	PACKET_SYNC,
	PACKET_TRACE_INFO,
	PACKET_TRACE_ON,
	PACKET_OVERFLOW,
	PACKET_DISCARD, /* or anything else after which a decoder must start afresh */
	PACKET_ATOMS,
	PACKET_CONTEXT,
	/* These four leave their address in the history. */
	PACKET_ADDRESS,
	PACKET_EXCEPTION, /* with the address packet that follows it */
	PACKET_SOURCE_ADDRESS,
	PACKET_Q,
};

struct packet {
	enum packet_kind kind;
	size_t size;
	struct atoms atoms;
	u32 cancels; /* so many of the latest elements, after its own atoms */
	bool mispredicts; /* the latest atom that is left */
	bool has_context;
	bool has_timestamp;
	bool at_target; /* the exception came before the first instruction at its address */
};

/* False if neither decoder could follow such trace. */
bool packet_config_read(const struct trace_unit *unit, struct packet_config *config);
/* Leaves @scanner alone if the packet is incomplete or bad. */
struct packet packet_scan(const struct packet_config *config, struct scanner *scanner,
			  const u8 *data, size_t size);

/* Takes as many atom packets as it can, lowest byte first. A byte of 0 is no packet. */
struct atoms atoms_join(u64 *packets);

static inline void recent_addresses_push(u64 *recent_addresses, u64 address)
{
	recent_addresses[2] = recent_addresses[1];
	recent_addresses[1] = recent_addresses[0];
	recent_addresses[0] = address;
}

#endif /* DECODE_PACKETS_H */
