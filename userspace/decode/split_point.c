// SPDX-License-Identifier: GPL-2.0
/*
 * A decoder that reads from the start misses a synchronisation if a damaged packet runs into it. So
 * the search only begins at the first synchronisation that it finds, and parses the packets from
 * there to the next one. That decoder would find the second in either case.
 */
#include "decode/split_point.h"

/* What the search has seen since the second synchronisation. */
enum progress { SEEN_NOTHING, SEEN_SYNC, SEEN_INFO, SEEN_CONTEXT };

static enum progress advance(enum progress progress, const struct packet *packet)
{
	if (packet->kind == PACKET_SYNC)
		return SEEN_SYNC;
	if (packet->kind == PACKET_TRACE_INFO && progress == SEEN_SYNC)
		return SEEN_INFO;
	return packet->has_context && progress == SEEN_INFO ? SEEN_CONTEXT : progress;
}

static bool is_complete(const struct scanner *scanner, const struct trace_unit *unit)
{
	return scanner->is_64bit && !scanner->thumb_bits &&
	       (scanner->has_tid || !trace_unit_has_thread_ids(unit));
}

/* Parses from @point->offset up to a split point, or else up to a packet that cannot be decoded. */
static bool parse_to_point(const struct packet_config *config, const struct chunk *chunk,
			   struct split_point *point)
{
	enum progress progress = SEEN_NOTHING;

	point->scanner = (struct scanner){};
	for (;;) {
		struct packet packet = packet_scan(config, &point->scanner,
						   chunk->data + point->offset,
						   chunk->size - point->offset);

		point->offset += packet.size;
		if (point->offset == chunk->size || !packet.size || packet_ends_sync(&packet))
			return false;
		progress = advance(progress, &packet);
		if (progress == SEEN_CONTEXT && packet.kind == PACKET_ADDRESS &&
		    chunk->data[point->offset] >= FIRST_ATOM_HEADER &&
		    is_complete(&point->scanner, chunk->unit))
			return true;
	}
}

bool split_point_find(const struct packet_config *config, const struct chunk *chunk,
		      struct split_point *point)
{
	point->offset = 0;
	do {
		const u8 *sync = memmem(chunk->data + point->offset, chunk->size - point->offset,
					sync_packet, sizeof(sync_packet));

		if (!sync)
			return false;
		point->offset = sync - chunk->data + sizeof(sync_packet);
	} while (!parse_to_point(config, chunk, point));
	return true;
}
