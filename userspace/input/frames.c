// SPDX-License-Identifier: GPL-2.0
/*
 * A frame is 15 bytes and then a byte of flags, with one flag for each even byte.
 * Odd bytes are data. An even byte with bit 0 clear is data, and its flag holds
 * the real value of its bit 0. An even byte with bit 0 set is a new trace ID. If
 * its flag is set, the next byte still belongs to the old ID.
 */
#include "input/frames.h"

#include <endian.h>

#define FRAME_DATA (FRAME_SIZE - 1)
#define EVEN_BYTES_BIT_0 0x0001000100010001ULL
/*
 * The frame synchronisation packet, with which no frame can start. Four in a row
 * are the barrier that Linux writes where a sink wrapped.
 */
#define FSYNC "\xff\xff\xff\x7f"
#define FSYNC_SIZE 4
#define BARRIER_FSYNCS 4

/* Moves each of four flags to bit 0 of an even byte of a 64-bit word. */
#define SPREAD(flags) ((flags) * (BIT(0) | BIT(15) | BIT(30) | BIT(45)) & EVEN_BYTES_BIT_0)
#define SPREAD_4(flags) SPREAD(flags), SPREAD((flags) + 1), SPREAD((flags) + 2), SPREAD((flags) + 3)
static const u64 spread_flags[] = { SPREAD_4(0), SPREAD_4(4), SPREAD_4(8), SPREAD_4(12) };

/* Stands for the trace ID until the first real ID appears. */
#define ID_NOT_SEEN NR_TRACE_IDS
#define ID_BUFFER_SIZE (64 << 10)

/* Collects the bytes of one trace ID until they are flushed as a chunk. */
struct id_buffer {
	u8 *data; /* ID_BUFFER_SIZE + FRAME_SIZE bytes, since whole frames are copied in */
	size_t size;
	bool continues; /* there is no gap between the previous chunk and @data */
};

struct deformatter {
	chunk_fn fn;
	void *context;
	struct totals *totals;
	struct chunk model;
	const struct trace_unit *const *units;
	struct id_buffer buffers[NR_TRACE_IDS + 1];
	unsigned int id; /* the trace ID to which data bytes belong at present */
	unsigned int nr_fsyncs; /* consecutive FSYNC packets just seen */
	u8 partial[FRAME_SIZE]; /* the start of a frame whose rest has not been fed yet */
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
	for (size_t id = 0; id < ARRAY_SIZE(d->buffers); id++)
		g_free(d->buffers[id].data);
	g_free(d);
}

static struct id_buffer *select_id(struct deformatter *d, unsigned int id)
{
	struct id_buffer *buffer = &d->buffers[id];

	if (!buffer->data)
		buffer->data = g_malloc(ID_BUFFER_SIZE + FRAME_SIZE);
	d->id = id;
	return buffer;
}

static int flush_id(struct deformatter *d, unsigned int id)
{
	struct id_buffer *buffer = &d->buffers[id];
	struct chunk chunk = d->model;

	chunk.data = buffer->data;
	chunk.size = buffer->size;
	chunk.gap = !buffer->continues;
	buffer->size = 0;
	buffer->continues = true;

	if (trace_id_is_valid(id) && d->units[id]) {
		chunk.unit = d->units[id];
		return d->fn(d->context, &chunk);
	}
	if (trace_id_is_valid(id) || id == ID_NOT_SEEN)
		d->totals->lost[LOSS_UNSYNCED_BYTES] += chunk.size;
	return 0;
}

static int flush_all_with_gap(struct deformatter *d)
{
	for (unsigned int id = 0; id < ARRAY_SIZE(d->buffers); id++) {
		int err = d->buffers[id].size ? flush_id(d, id) : 0;

		if (err)
			return err;
		d->buffers[id].continues = false;
	}
	d->model.no_loss = false;
	select_id(d, ID_NOT_SEEN);
	return 0;
}

void deformatter_begin(struct deformatter *d, const struct chunk *model,
		       const struct trace_unit *const units[NR_TRACE_IDS])
{
	d->model = *model;
	d->units = units;
	d->nr_fsyncs = 0;
	d->partial_size = 0;
	select_id(d, ID_NOT_SEEN);
}

/* Copies @frame, and restores bit 0 of each even byte as if every byte were data. */
static void restore_data_bits(u8 *out, const u8 *frame)
{
	u64 halves[2];

	memcpy(halves, frame, FRAME_SIZE);
	halves[0] |= htole64(spread_flags[frame[FRAME_DATA] & 0xf]);
	halves[1] |= htole64(spread_flags[frame[FRAME_DATA] >> 4]);
	memcpy(out, halves, FRAME_SIZE);
}

/* Copies frames until one contains a trace ID or @buffer is full. Returns the bytes consumed. */
static size_t copy_data_only_frames(struct id_buffer *buffer, const u8 *data, size_t size)
{
	size_t max_size = MIN(size, ID_BUFFER_SIZE - buffer->size) / FRAME_SIZE * FRAME_SIZE, at;
	u8 *out = buffer->data + buffer->size;

	for (at = 0; at < max_size; at += FRAME_SIZE, out += FRAME_DATA) {
		u64 halves[2];

		memcpy(halves, data + at, FRAME_SIZE);
		if ((halves[0] | halves[1]) & htole64(EVEN_BYTES_BIT_0))
			break;
		restore_data_bits(out, data + at);
	}
	buffer->size = out - buffer->data;
	return at;
}

/* @data must have FRAME_SIZE readable bytes: a fixed-size copy is faster than one of @size. */
static int append(struct deformatter *d, const u8 *data, size_t size)
{
	struct id_buffer *buffer = &d->buffers[d->id];

	memcpy(buffer->data + buffer->size, data, FRAME_SIZE);
	buffer->size += size;
	return buffer->size >= ID_BUFFER_SIZE ? flush_id(d, d->id) : 0;
}

static int split_frame(struct deformatter *d, const u8 *frame)
{
	u8 bytes[2 * FRAME_SIZE] = {};
	size_t from = 0;

	restore_data_bits(bytes, frame);
	for (size_t i = 0; i < FRAME_DATA; i += 2) {
		bool delayed;
		int err;

		if (!(frame[i] & 1))
			continue;
		delayed = frame[FRAME_DATA] & BIT(i / 2) && i + 1 < FRAME_DATA;
		bytes[i] = bytes[i + 1];
		err = append(d, bytes + from, i + delayed - from);
		if (err)
			return err;
		select_id(d, frame[i] >> 1);
		from = i + 1 + delayed;
	}
	return append(d, bytes + from, FRAME_DATA - from);
}

/* Returns the bytes consumed, which leave less than a frame, or a negative errno. */
static ssize_t consume_frames(struct deformatter *d, const u8 *data, size_t size)
{
	size_t at = 0;
	int err = 0;

	while (!err && size - at >= FSYNC_SIZE) {
		size_t copied;

		if (!memcmp(data + at, FSYNC, FSYNC_SIZE)) {
			at += FSYNC_SIZE;
			if (++d->nr_fsyncs == BARRIER_FSYNCS) {
				d->totals->lost[LOSS_SINK_WRAPS]++;
				err = flush_all_with_gap(d);
			}
			continue;
		}
		if (size - at < FRAME_SIZE)
			break;
		d->nr_fsyncs = 0;
		copied = copy_data_only_frames(&d->buffers[d->id], data + at, size - at);
		if (!copied)
			err = split_frame(d, data + at);
		at += copied ?: FRAME_SIZE;
	}
	return err ?: (ssize_t)at;
}

int deformatter_feed(struct deformatter *d, const u8 *data, size_t size)
{
	ssize_t consumed;

	while (d->partial_size && size) {
		size_t more = MIN(size, FRAME_SIZE - d->partial_size);

		memcpy(d->partial + d->partial_size, data, more);
		d->partial_size += more;
		data += more;
		size -= more;
		consumed = consume_frames(d, d->partial, d->partial_size);
		if (consumed < 0)
			return consumed;
		d->partial_size -= consumed;
		memmove(d->partial, d->partial + consumed, d->partial_size);
	}
	if (!size)
		return 0;
	consumed = consume_frames(d, data, size);
	if (consumed < 0)
		return consumed;
	d->partial_size = size - consumed;
	memcpy(d->partial, data + consumed, d->partial_size);
	return 0;
}

int deformatter_end(struct deformatter *d)
{
	if (d->partial_size)
		d->totals->lost[LOSS_TRUNCATED]++;
	return flush_all_with_gap(d);
}
