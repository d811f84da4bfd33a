// SPDX-License-Identifier: GPL-2.0
/*
 * A frame is 15 bytes and a byte of flags, one for each even byte. Odd bytes are
 * data. An even byte with bit 0 clear is data, whose own bit 0 is its flag. With
 * bit 0 set it is a new trace ID, and its flag gives the next byte to the old ID.
 */
#include "input/frames.h"

#include <endian.h>

#define FRAME_DATA (FRAME_SIZE - 1)
#define EVEN_BYTES_BIT_0 0x0001000100010001ULL
/* No frame can start like this. Four in a row are the barrier that Linux writes at a wrap. */
#define FSYNC "\xff\xff\xff\x7f"
#define FSYNC_SIZE 4
#define BARRIER_FSYNCS 4

/* Each of four flags, moved to bit 0 of an even byte. */
#define SPREAD(flags) ((flags) * (BIT(0) | BIT(15) | BIT(30) | BIT(45)) & EVEN_BYTES_BIT_0)
#define SPREAD_4(flags) SPREAD(flags), SPREAD((flags) + 1), SPREAD((flags) + 2), SPREAD((flags) + 3)
static const u64 spread_flags[] = { SPREAD_4(0), SPREAD_4(4), SPREAD_4(8), SPREAD_4(12) };

#define ID_NOT_SEEN NR_TRACE_IDS
#define LANE_SIZE (64 << 10)

/* The bytes of one trace ID that wait to become a chunk. */
struct lane {
	u8 *data; /* LANE_SIZE, and a frame more so that whole frames can be stored */
	size_t size;
	bool continues;
};

struct deformatter {
	chunk_fn fn;
	void *context;
	struct totals *totals;
	struct chunk model;
	const struct trace_unit *const *units;
	struct lane lanes[NR_TRACE_IDS + 1];
	unsigned int id;
	unsigned int nr_fsyncs; /* in a row */
	u8 partial[FRAME_SIZE];
	size_t partial_size;
};

struct deformatter *deformatter_new(chunk_fn fn, void *context, struct totals *totals)
{
	struct deformatter *d = g_new0(struct deformatter, 1);

	d->fn = fn;
	d->context = context;
	d->totals = totals;
	return d;
}

void deformatter_free(struct deformatter *d)
{
	if (!d)
		return;
	for (size_t id = 0; id < ARRAY_SIZE(d->lanes); id++)
		g_free(d->lanes[id].data);
	g_free(d);
}

static struct lane *select_lane(struct deformatter *d, unsigned int id)
{
	struct lane *lane = &d->lanes[id];

	if (!lane->data)
		lane->data = g_malloc(LANE_SIZE + FRAME_SIZE);
	d->id = id;
	return lane;
}

static int flush_lane(struct deformatter *d, unsigned int id)
{
	struct lane *lane = &d->lanes[id];
	struct chunk chunk = d->model;

	chunk.data = lane->data;
	chunk.size = lane->size;
	chunk.gap = !lane->continues;
	lane->size = 0;
	lane->continues = true;

	if (trace_id_is_valid(id) && d->units[id]) {
		chunk.unit = d->units[id];
		return d->fn(d->context, &chunk);
	}
	if (trace_id_is_valid(id) || id == ID_NOT_SEEN)
		d->totals->lost[LOSS_UNSYNCED_BYTES] += chunk.size;
	return 0;
}

static int break_lanes(struct deformatter *d)
{
	for (unsigned int id = 0; id < ARRAY_SIZE(d->lanes); id++) {
		int err = d->lanes[id].size ? flush_lane(d, id) : 0;

		if (err)
			return err;
		d->lanes[id].continues = false;
	}
	select_lane(d, ID_NOT_SEEN);
	return 0;
}

void deformatter_begin(struct deformatter *d, const struct chunk *model,
		       const struct trace_unit *const units[NR_TRACE_IDS])
{
	d->model = *model;
	d->units = units;
	d->nr_fsyncs = 0;
	d->partial_size = 0;
	select_lane(d, ID_NOT_SEEN);
}

/* Copies @frame with bit 0 of each even byte restored, as if all were data. */
static void restore(u8 *out, const u8 *frame)
{
	u64 halves[2];

	memcpy(halves, frame, FRAME_SIZE);
	halves[0] |= htole64(spread_flags[frame[FRAME_DATA] & 0xf]);
	halves[1] |= htole64(spread_flags[frame[FRAME_DATA] >> 4]);
	memcpy(out, halves, FRAME_SIZE);
}

/* Takes frames for as long as none has an ID. Returns their size. */
static size_t take_plain_frames(struct lane *lane, const u8 *data, size_t size)
{
	size_t most = MIN(size, LANE_SIZE - lane->size) / FRAME_SIZE * FRAME_SIZE, at;
	u8 *out = lane->data + lane->size;

	for (at = 0; at < most; at += FRAME_SIZE, out += FRAME_DATA) {
		u64 halves[2];

		memcpy(halves, data + at, FRAME_SIZE);
		if ((halves[0] | halves[1]) & htole64(EVEN_BYTES_BIT_0))
			break;
		restore(out, data + at);
	}
	lane->size = out - lane->data;
	return at;
}

/* It copies a whole frame, which is quicker than any part of one. */
static int append(struct deformatter *d, const u8 *data, size_t size)
{
	struct lane *lane = &d->lanes[d->id];

	memcpy(lane->data + lane->size, data, FRAME_SIZE);
	lane->size += size;
	return lane->size >= LANE_SIZE ? flush_lane(d, d->id) : 0;
}

static int take_frame(struct deformatter *d, const u8 *frame)
{
	u8 bytes[2 * FRAME_SIZE] = {};
	size_t from = 0;

	restore(bytes, frame);
	for (size_t i = 0; i < FRAME_DATA; i += 2) {
		bool lags;
		int err;

		if (!(frame[i] & 1))
			continue;
		lags = frame[FRAME_DATA] & BIT(i / 2) && i + 1 < FRAME_DATA;
		bytes[i] = bytes[i + 1];
		err = append(d, bytes + from, i + lags - from);
		if (err)
			return err;
		select_lane(d, frame[i] >> 1);
		from = i + 1 + lags;
	}
	return append(d, bytes + from, FRAME_DATA - from);
}

/* Returns how many bytes it took, which leaves less than a frame. */
static ssize_t take(struct deformatter *d, const u8 *data, size_t size)
{
	size_t at = 0;
	int err = 0;

	while (!err && size - at >= FSYNC_SIZE) {
		size_t plain;

		if (!memcmp(data + at, FSYNC, FSYNC_SIZE)) {
			at += FSYNC_SIZE;
			if (++d->nr_fsyncs == BARRIER_FSYNCS) {
				d->totals->lost[LOSS_SINK_WRAPS]++;
				err = break_lanes(d);
			}
			continue;
		}
		if (size - at < FRAME_SIZE)
			break;
		d->nr_fsyncs = 0;
		plain = take_plain_frames(&d->lanes[d->id], data + at, size - at);
		if (!plain)
			err = take_frame(d, data + at);
		at += plain ?: FRAME_SIZE;
	}
	return err ?: (ssize_t)at;
}

int deformatter_feed(struct deformatter *d, const u8 *data, size_t size)
{
	ssize_t taken;

	while (d->partial_size && size) {
		size_t more = MIN(size, FRAME_SIZE - d->partial_size);

		memcpy(d->partial + d->partial_size, data, more);
		d->partial_size += more;
		data += more;
		size -= more;
		taken = take(d, d->partial, d->partial_size);
		if (taken < 0)
			return taken;
		d->partial_size -= taken;
		memmove(d->partial, d->partial + taken, d->partial_size);
	}
	if (!size)
		return 0;
	taken = take(d, data, size);
	if (taken < 0)
		return taken;
	d->partial_size = size - taken;
	memcpy(d->partial, data + taken, d->partial_size);
	return 0;
}

int deformatter_end(struct deformatter *d)
{
	if (d->partial_size)
		d->totals->lost[LOSS_TRUNCATED]++;
	return break_lanes(d);
}
