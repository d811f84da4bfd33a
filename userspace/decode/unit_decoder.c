// SPDX-License-Identifier: GPL-2.0
#include "decode/fast_segments.h"
#include "decode/opencsd.h"
#include "decode/unit_decoder.h"

enum state { SEEKING_SYNC, SEEKING_INFO, IN_FAST, IN_OPENCSD };

struct unit_decoder {
	struct trace_unit unit;
	struct packet_config config;
	bool supported;
	bool can_be_fast;
	struct decode_context *context;
	u32 default_tid;
	bool continues_log; /* see unit_decoder_continue_log() */

	enum state state;
	struct scanner scanner;
	struct locator locator;
	struct fast_decoder fast;
	struct opencsd_decoder *opencsd; /* created on first use */

	u8 partial[2 * PACKET_SIZE_MAX]; /* the start of a packet that the next chunk completes */
	size_t nr_partial;
};

struct unit_decoder *unit_decoder_new(const struct trace_unit *unit, struct decode_context *context,
				      struct run_log *log)
{
	struct unit_decoder *decoder = g_new0(struct unit_decoder, 1);
	const struct packet_config *config = &decoder->config;

	decoder->unit = *unit;
	decoder->supported = packet_config_read(unit, &decoder->config);
	decoder->can_be_fast = context->decoder == DECODER_AUTO && !config->max_speculation &&
			       !config->has_q && !config->has_return_stack;
	decoder->context = context;
	locator_init(&decoder->locator, context, log, config->waits_are_branches);
	decoder->fast = (struct fast_decoder){
		.blocks = context->blocks,
		.locator = &decoder->locator,
		.source = BLOCK_UNKNOWN,
	};
	return decoder;
}

void unit_decoder_continue_log(struct unit_decoder *decoder)
{
	decoder->continues_log = true;
}

static void forget_mappings(struct unit_decoder *decoder)
{
	if (decoder->state == IN_FAST)
		fast_forget_mappings(&decoder->fast);
	else if (decoder->state == IN_OPENCSD)
		opencsd_forget_mappings(decoder->opencsd);
}

void unit_decoder_change_capture(struct unit_decoder *decoder)
{
	locator_forget_threads(&decoder->locator);
	forget_mappings(decoder);
}

static void lose_sync(struct unit_decoder *decoder)
{
	if (decoder->state == IN_OPENCSD)
		opencsd_end(decoder->opencsd);
	else if (decoder->state == IN_FAST)
		fast_settle(&decoder->fast);
	decoder->state = SEEKING_SYNC;
	decoder->scanner = (struct scanner){};
}

static void handle_gap(struct unit_decoder *decoder)
{
	lose_sync(decoder);
	decoder->context->totals->lost[LOSS_UNSYNCED_BYTES] += decoder->nr_partial;
	decoder->nr_partial = 0;
}

void unit_decoder_settle(struct unit_decoder *decoder)
{
	if (decoder->state == IN_OPENCSD)
		opencsd_settle(decoder->opencsd);
	else if (decoder->state == IN_FAST)
		fast_settle(&decoder->fast);
}

size_t unit_decoder_nr_pending_bytes(const struct unit_decoder *decoder)
{
	return decoder->nr_partial;
}

void unit_decoder_free(struct unit_decoder *decoder)
{
	decoder->locator.log = NULL;
	handle_gap(decoder);
	opencsd_free(decoder->opencsd);
	locator_clear(&decoder->locator);
	g_free(decoder);
}

static u32 thread_of(const struct unit_decoder *decoder, const struct scanner *scanner)
{
	return scanner->has_tid ? scanner->tid : decoder->default_tid;
}

static void enter_fast(struct unit_decoder *decoder)
{
	if (decoder->state == IN_OPENCSD)
		opencsd_end(decoder->opencsd);
	decoder->state = IN_FAST;
	fast_lose_track(&decoder->fast);
	fast_forget_thread(&decoder->fast);
}

bool unit_decoder_can_hand_over(const struct unit_decoder *decoder)
{
	return decoder->supported && decoder->can_be_fast;
}

void unit_decoder_hand_over(struct unit_decoder *decoder)
{
	if (decoder->state == IN_FAST)
		fast_hand_over(&decoder->fast);
}

void unit_decoder_take_over(struct unit_decoder *decoder, const struct scanner *scanner,
			    u32 default_tid)
{
	decoder->scanner = *scanner;
	decoder->default_tid = default_tid;
	locator_set_thread(&decoder->locator, thread_of(decoder, scanner));
	locator_set_level(&decoder->locator, scanner->level);
	enter_fast(decoder);
	fast_take(&decoder->fast, scanner, &(struct packet){ .kind = PACKET_ADDRESS });
}

static bool enter_opencsd(struct unit_decoder *decoder)
{
	if (!decoder->opencsd)
		decoder->opencsd = opencsd_new(&decoder->unit, &decoder->config, &decoder->locator);
	decoder->supported = decoder->opencsd;
	decoder->state = decoder->supported ? IN_OPENCSD : SEEKING_SYNC;
	return decoder->supported;
}

/*
 * Uses the fast path wherever it applies. OpenCSD takes over at a 32-bit context, until the next
 * 64-bit one.
 */
static void choose_decoder(struct unit_decoder *decoder, const struct scanner *before)
{
	const struct scanner *now = &decoder->scanner;

	if (decoder->state == SEEKING_INFO) {
		decoder->continues_log = false;
		locator_set_thread(&decoder->locator, decoder->default_tid);
		if (decoder->can_be_fast)
			enter_fast(decoder);
		else if (enter_opencsd(decoder))
			opencsd_begin(decoder->opencsd);
	} else if (decoder->state == IN_FAST && now->has_context && !now->is_64bit) {
		fast_settle(&decoder->fast);
		if (enter_opencsd(decoder))
			opencsd_resume(decoder->opencsd, before);
	} else if (decoder->state == IN_OPENCSD && decoder->can_be_fast && now->is_64bit) {
		enter_fast(decoder);
	}
}

static void follow_packet(struct unit_decoder *decoder, const struct packet *packet, const u8 *data)
{
	u64 *value = decoder->context->totals->value;

	value[TOTAL_ATOMS] += packet->atoms.count + (packet->kind == PACKET_SOURCE_ADDRESS);
	if (decoder->state == IN_OPENCSD) {
		value[TOTAL_OPENCSD_BYTES] += packet->size;
		opencsd_take(decoder->opencsd, &decoder->scanner, packet, data);
	} else if (decoder->state == IN_FAST) {
		value[TOTAL_FAST_BYTES] += packet->size;
		if (packet->has_context &&
		    locator_set_thread(&decoder->locator, thread_of(decoder, &decoder->scanner)))
			fast_forget_thread(&decoder->fast);
		if (packet->has_context &&
		    locator_set_level(&decoder->locator, decoder->scanner.level))
			fast_forget_thread(&decoder->fast);
		fast_take(&decoder->fast, &decoder->scanner, packet);
	}
}

/* Decodes one packet. Returns its size, or 0 if it is incomplete. */
static size_t take_packet(struct unit_decoder *decoder, const u8 *data, size_t size)
{
	struct scanner before = decoder->scanner;
	struct packet packet = packet_scan(&decoder->config, &decoder->scanner, data, size);
	u64 *lost = decoder->context->totals->lost;

	if (packet_ends_sync(&packet)) {
		lost[LOSS_BAD_PACKETS] += packet.kind == PACKET_BAD;
		lost[LOSS_OVERFLOWS] += packet.kind == PACKET_OVERFLOW;
		/*
		 * An overflow packet may come between the A-Sync and Trace Info packets that end
		 * the overflow. The synchronisation then stays valid.
		 */
		if (decoder->state != SEEKING_INFO || packet.kind == PACKET_BAD)
			lose_sync(decoder);
		run_log_gap(decoder->locator.log);
	} else if (decoder->state == SEEKING_INFO && packet.kind != PACKET_TRACE_INFO) {
		decoder->scanner = before;
		lost[LOSS_UNSYNCED_BYTES] += packet.size;
	} else if (packet.size) {
		choose_decoder(decoder, &before);
		follow_packet(decoder, &packet, data);
	}
	return packet.size;
}

static bool is_padding(const u8 *data, size_t size)
{
	while (size && data[size - 1] == HEADER_IGNORE)
		size--;
	return !size;
}

/*
 * Returns the number of bytes consumed. The last few bytes are not, because they could be the start
 * of a synchronisation packet.
 */
static size_t seek_sync(struct unit_decoder *decoder, const u8 *data, size_t size)
{
	const u8 *found = memmem(data, size, sync_packet, sizeof(sync_packet));
	size_t skipped = found ? (size_t)(found - data) : size - MIN(size, sizeof(sync_packet) - 1);

	decoder->context->totals->lost[LOSS_UNSYNCED_BYTES] += skipped;
	if (!decoder->continues_log && !is_padding(data, skipped))
		run_log_gap(decoder->locator.log);
	if (!found)
		return skipped;
	decoder->state = SEEKING_INFO;
	return skipped + sizeof(sync_packet);
}

/* Returns the number of bytes consumed. */
static size_t take_segments(struct unit_decoder *decoder, struct segments *segments, const u8 *data,
			    const u8 *end)
{
	const struct run_log *log = decoder->locator.log;
	size_t at = 0, taken;

	if (decoder->state != IN_FAST || !decoder->scanner.has_context ||
	    decoder->scanner.thumb_bits || (log && run_log_needs_address(log)))
		return 0;
	while ((taken = segments_read(segments, &decoder->scanner, data + at, end))) {
		fast_take_segments(&decoder->fast, segments);
		at += taken;
	}
	decoder->context->totals->value[TOTAL_FAST_BYTES] += at;
	return at;
}

/* Returns the number of bytes consumed, which is all but an incomplete last packet. */
static size_t take_packets(struct unit_decoder *decoder, const u8 *data, size_t size)
{
	struct segments segments;
	size_t at = 0, taken;

	segments_reset(&segments, data);
	do {
		at += take_segments(decoder, &segments, data + at, data + size);
		taken = (decoder->state == SEEKING_SYNC ? seek_sync : take_packet)(
			decoder, data + at, size - at);
		at += taken;
	} while (taken);
	return at;
}

static void save_partial(struct unit_decoder *decoder, const u8 *data, size_t size)
{
	memmove(decoder->partial, data, size);
	decoder->nr_partial = size;
}

static void take_chunk(struct unit_decoder *decoder, const u8 *data, size_t size)
{
	size_t old = decoder->nr_partial, at = 0;

	if (old) {
		size_t joined = old + MIN(size, PACKET_SIZE_MAX);

		memcpy(decoder->partial + old, data, joined - old);
		at = take_packets(decoder, decoder->partial, joined);
		if (at < old) {
			save_partial(decoder, decoder->partial + at, joined - at);
			return;
		}
		at -= old;
	}
	at += take_packets(decoder, data + at, size - at);
	save_partial(decoder, data + at, size - at);
}

int unit_decoder_decode(struct unit_decoder *decoder, const struct chunk *chunk)
{
	if (chunk->gap)
		handle_gap(decoder);
	run_log_begin_chunk(decoder->locator.log, chunk);
	decoder->default_tid = chunk->tid;
	if (locator_set_time(&decoder->locator, chunk->from, chunk->until))
		forget_mappings(decoder);
	if (decoder->supported && chunk->size)
		take_chunk(decoder, chunk->data, chunk->size);
	if (decoder->state == IN_OPENCSD)
		opencsd_flush(decoder->opencsd);
	run_log_end_chunk(decoder->locator.log, chunk);
	if (decoder->supported)
		return 0;
	return fail(ENOTSUP, "%s: CPU %u traced in a way that cannot be decoded (TRCCONFIGR %#x)",
		    decoder->context->capture->path, decoder->unit.cpu, decoder->unit.trcconfigr);
}
