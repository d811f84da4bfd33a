// SPDX-License-Identifier: GPL-2.0
#include "decode/fast.h"
#include "decode/opencsd.h"
#include "decode/unit_decoder.h"

enum state { SEEKING_SYNC, SEEKING_INFO, IN_FAST, IN_OPENCSD };

struct stream {
	const struct source *source;
	struct dialect dialect;
	bool supported;
	bool can_be_fast;
	struct totals *totals;
	u32 default_tid;

	enum state state;
	struct scanner scanner;
	struct locator locator;
	struct fast fast;
	struct opencsd *opencsd; /* made when it is first needed */

	u8 carried[2 * LONGEST_PACKET]; /* the start of a packet that the next chunk completes */
	size_t nr_carried;
};

struct stream *stream_new(const struct source *source, struct tally *tally, struct blocks *blocks)
{
	struct stream *stream = g_new0(struct stream, 1);
	const struct dialect *dialect = &stream->dialect;

	stream->source = source;
	stream->supported = dialect_of(source, &stream->dialect);
	stream->can_be_fast = tally->options->decoder == DECODER_AUTO && !dialect->speculates &&
			      !dialect->has_q && !dialect->has_return_stack;
	stream->totals = &tally->profile->totals;
	locator_init(&stream->locator, tally, dialect->waits_are_branches);
	stream->fast = (struct fast){ .blocks = blocks, .locator = &stream->locator };
	return stream;
}

static void lose_sync(struct stream *stream)
{
	if (stream->state == IN_OPENCSD)
		opencsd_end(stream->opencsd);
	stream->state = SEEKING_SYNC;
	stream->scanner = (struct scanner){};
}

static void break_off(struct stream *stream)
{
	lose_sync(stream);
	stream->totals->lost[LOSS_UNSYNCED_BYTES] += stream->nr_carried;
	stream->nr_carried = 0;
}

void stream_free(struct stream *stream)
{
	break_off(stream);
	opencsd_free(stream->opencsd);
	locator_clear(&stream->locator);
	g_free(stream);
}

static u32 thread_of(const struct stream *stream, const struct scanner *scanner)
{
	return scanner->has_tid ? scanner->tid : stream->default_tid;
}

static void enter_fast(struct stream *stream)
{
	if (stream->state == IN_OPENCSD)
		opencsd_end(stream->opencsd);
	stream->state = IN_FAST;
	fast_lose_track(&stream->fast);
	fast_leave_thread(&stream->fast);
}

static bool enter_opencsd(struct stream *stream)
{
	if (!stream->opencsd)
		stream->opencsd = opencsd_new(stream->source, &stream->dialect, &stream->locator);
	stream->supported = stream->opencsd;
	stream->state = stream->supported ? IN_OPENCSD : SEEKING_SYNC;
	return stream->supported;
}

/* The fast path takes what it can, and 32-bit code is OpenCSD's from one context to the next. */
static void choose_decoder(struct stream *stream, const struct scanner *before)
{
	const struct scanner *now = &stream->scanner;

	if (stream->state == SEEKING_INFO) {
		locator_set_thread(&stream->locator, stream->default_tid);
		if (stream->can_be_fast)
			enter_fast(stream);
		else if (enter_opencsd(stream))
			opencsd_begin(stream->opencsd);
	} else if (stream->state == IN_FAST && now->has_context && !now->is_64bit) {
		if (enter_opencsd(stream))
			opencsd_resume(stream->opencsd, before);
	} else if (stream->state == IN_OPENCSD && stream->can_be_fast && now->is_64bit) {
		enter_fast(stream);
	}
}

static void follow_packet(struct stream *stream, const struct packet *packet, const u8 *data)
{
	u64 *value = stream->totals->value;

	value[TOTAL_ATOMS] += packet->atoms.count + (packet->kind == PACKET_SOURCE_ADDRESS);
	if (stream->state == IN_OPENCSD) {
		value[TOTAL_OPENCSD_BYTES] += packet->size;
		opencsd_take(stream->opencsd, &stream->scanner, packet, data);
	} else if (stream->state == IN_FAST) {
		value[TOTAL_FAST_BYTES] += packet->size;
		if (packet->has_context &&
		    locator_set_thread(&stream->locator, thread_of(stream, &stream->scanner)))
			fast_leave_thread(&stream->fast);
		fast_take(&stream->fast, &stream->scanner, packet);
	}
}

/* Returns its size, or 0 if it is incomplete. */
static size_t take_packet(struct stream *stream, const u8 *data, size_t size)
{
	struct scanner before = stream->scanner;
	struct packet packet = packet_scan(&stream->dialect, &stream->scanner, data, size);
	u64 *lost = stream->totals->lost;

	if (packet.kind == PACKET_BAD || packet.kind == PACKET_OVERFLOW ||
	    packet.kind == PACKET_DISCARD) {
		lost[LOSS_BAD_PACKETS] += packet.kind == PACKET_BAD;
		lost[LOSS_OVERFLOWS] += packet.kind == PACKET_OVERFLOW;
		/* An overflow is announced between the two packets of the synchronisation that ends it. */
		if (stream->state != SEEKING_INFO || packet.kind == PACKET_BAD)
			lose_sync(stream);
	} else if (stream->state == SEEKING_INFO && packet.kind != PACKET_TRACE_INFO) {
		stream->scanner = before;
		lost[LOSS_UNSYNCED_BYTES] += packet.size;
	} else if (packet.size) {
		choose_decoder(stream, &before);
		follow_packet(stream, &packet, data);
	}
	return packet.size;
}

/* Returns 0 once what is left could be the start of a synchronisation packet. */
static size_t seek_sync(struct stream *stream, const u8 *data, size_t size)
{
	const u8 *found = memmem(data, size, sync_packet, sizeof(sync_packet));
	size_t skipped = found ? (size_t)(found - data) : size - MIN(size, sizeof(sync_packet) - 1);

	stream->totals->lost[LOSS_UNSYNCED_BYTES] += skipped;
	if (!found)
		return skipped;
	stream->state = SEEKING_INFO;
	return skipped + sizeof(sync_packet);
}

/* Returns the bytes taken: all but an incomplete packet. */
static size_t take_packets(struct stream *stream, const u8 *data, size_t size)
{
	size_t at = 0, taken;

	do {
		if (stream->state == IN_FAST && stream->scanner.has_context &&
		    !stream->scanner.thumbs) {
			taken = fast_run(&stream->fast, &stream->scanner, data + at, size - at);
			stream->totals->value[TOTAL_FAST_BYTES] += taken;
			at += taken;
		}
		taken = (stream->state == SEEKING_SYNC ? seek_sync : take_packet)(stream, data + at,
										  size - at);
		at += taken;
	} while (taken);
	return at;
}

static void carry(struct stream *stream, const u8 *data, size_t size)
{
	memmove(stream->carried, data, size);
	stream->nr_carried = size;
}

static void take_chunk(struct stream *stream, const u8 *data, size_t size)
{
	size_t old = stream->nr_carried, at = 0;

	if (old) {
		size_t joined = old + MIN(size, LONGEST_PACKET);

		memcpy(stream->carried + old, data, joined - old);
		at = take_packets(stream, stream->carried, joined);
		if (at < old) {
			carry(stream, stream->carried + at, joined - at);
			return;
		}
		at -= old;
	}
	at += take_packets(stream, data + at, size - at);
	carry(stream, data + at, size - at);
}

int stream_decode(struct stream *stream, const struct chunk *chunk)
{
	if (chunk->gap)
		break_off(stream);
	stream->default_tid = chunk->tid;
	if (locator_set_time(&stream->locator, chunk->from, chunk->until)) {
		if (stream->state == IN_FAST)
			fast_leave_place(&stream->fast);
		else if (stream->state == IN_OPENCSD)
			opencsd_leave_place(stream->opencsd);
	}
	if (stream->supported && chunk->size)
		take_chunk(stream, chunk->data, chunk->size);
	if (stream->state == IN_OPENCSD)
		opencsd_flush(stream->opencsd);
	if (stream->supported)
		return 0;
	return fail(ENOTSUP, "%s: CPU %u traced in a way that cannot be decoded (TRCCONFIGR %#x)",
		    stream->locator.tally->capture->path, stream->source->cpu,
		    stream->source->trcconfigr);
}
