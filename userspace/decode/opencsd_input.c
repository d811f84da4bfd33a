// SPDX-License-Identifier: GPL-2.0
#include "decode/opencsd_input.h"

/*
 * To handle a mispredict, OpenCSD first erases the addresses that came after the atom. Before
 * version 1.4.1 it then uses a stale iterator. If it finds no atom at all, version 1.5 reads an
 * uninitialised field.
 */
bool opencsd_input_accepts(struct opencsd_input *input, const struct packet *packet, u8 header)
{
	u64 bits = (input->mispredictable + 1) * BIT(packet->atoms.count) - 1;

	bits = packet->cancels < 64 ? bits >> packet->cancels : 0;
	if (packet->kind == PACKET_ADDRESS)
		bits &= ~1ULL;
	else if (packet->kind > PACKET_ADDRESS)
		bits <<= 1;
	else if (header == HEADER_TRANSACTION_START) /* OpenCSD may or may not make it an element */
		bits = 0;
	input->mispredictable = bits;
	return !packet->mispredicts || (bits & 1);
}

/* Appends a synthetic address packet for recent address @i. */
static void append_address(struct opencsd_input *input, const struct scanner *scanner, int i)
{
	bool thumb = scanner->thumb_bits & BIT(i);
	u64 at = scanner->recent_addresses[i];
	u64 payload = htole64(thumb ? (at & ~0xffULL) | (at & 0xff) >> 1 :
				      (at & ~0xffffULL) | (at >> 1 & 0x7f00) | (at >> 2 & 0x7f));

	g_byte_array_append(input->bytes, &(u8){ HEADER_ADDRESS_64 + thumb }, 1);
	g_byte_array_append(input->bytes, (u8 *)&payload, sizeof(payload));
}

/*
 * The first Trace Info may say that some elements before it are still to be committed or
 * cancelled. Before version 1.6.1, OpenCSD would commit later elements in their place. So atoms
 * stand in for those elements. They have no context, and OpenCSD therefore reports nothing for them.
 */
static void append_trace_info(struct opencsd_input *input, u32 uncommitted)
{
	static const u8 trace_info[] = { 0x01, 0x00 }, atom = 0xf6;

	g_byte_array_append(input->bytes, trace_info, sizeof(trace_info));
	for (; uncommitted && !input->has_trace_info; uncommitted--) {
		g_byte_array_append(input->bytes, &atom, 1);
		input->mispredictable = input->mispredictable << 1 | 1;
	}
	input->has_trace_info = true;
}

static void append_commit(struct opencsd_input *input, u32 count)
{
	if (count)
		g_byte_array_append(input->bytes, &(u8){ HEADER_COMMIT }, 1);
	for (; count; count >>= 7)
		g_byte_array_append(input->bytes, &(u8){ (count & 0x7f) | (count > 0x7f) << 7 }, 1);
}

void opencsd_input_add_packet(struct opencsd_input *input, const struct packet *packet,
			      const u8 *data)
{
	switch (packet->kind) {
	case PACKET_TRACE_INFO:
		append_trace_info(input, packet->uncommitted);
		break;
	case PACKET_CYCLE_COUNT: /* whose commits are ignored before version 1.6.1 */
		append_commit(input, packet->commits);
		break;
	case PACKET_INSTRUMENTATION: /* which is a bad packet before version 1.4 */
		break;
	default:
		g_byte_array_append(input->bytes, data, packet->size);
	}
}

void opencsd_input_add_address(struct opencsd_input *input, const struct scanner *scanner)
{
	append_address(input, scanner, 0);
	g_byte_array_append(input->bytes, &(u8){ HEADER_TRACE_ON }, 1);
}

void opencsd_input_add_state(struct opencsd_input *input, const struct scanner *scanner)
{
	static const u8 context_64bit[] = { 0x81, 0x10 };

	append_trace_info(input, 0);
	if (scanner->has_context)
		g_byte_array_append(input->bytes, context_64bit, sizeof(context_64bit));
	for (int i = NR_RECENT_ADDRESSES - 1; i >= 0; i--)
		append_address(input, scanner, i);
}
