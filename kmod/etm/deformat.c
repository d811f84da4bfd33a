// SPDX-License-Identifier: GPL-2.0
/*
 * A frame is 16 bytes (CoreSight Architecture Specification, "Trace Formatter").
 * An odd byte is data. An even one is a new trace ID if its low bit is set, and
 * otherwise data whose low bit is in the last byte. For an ID, that bit says
 * that the next byte still belongs to the old one.
 */
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/unaligned.h>

#include "core/record.h"
#include "etm/deformat.h"

#define FRAME_SIZE 16
#define FRAME_DATA (FRAME_SIZE - 1)
/*
 * The driver writes a frame of these over the oldest one when the buffer has wrapped. It does not
 * clean the cache afterwards, so without coherent DMA the frame may land in later trace.
 */
#define FRAME_SYNC 0x7fffffff
#define EVEN_LOW_BITS 0x0001000100010001ULL
#define CAPACITY (PC_BODY_MAX - sizeof(struct profcollect_trace))

struct pc_stream {
	size_t size;
	struct profcollect_trace trace;
};

int pc_streams_add(struct pc_streams *streams, u8 trace_id, int cpu)
{
	struct pc_stream *stream;

	if (!trace_id || trace_id >= PC_TRACE_IDS || streams->by_id[trace_id])
		return -EINVAL;
	stream = kvmalloc(struct_size(stream, trace.data, CAPACITY), GFP_KERNEL | __GFP_NOWARN);
	if (!stream)
		return -ENOMEM;
	stream->size = 0;
	stream->trace.cpu = cpu_to_le32(cpu);
	streams->by_id[trace_id] = stream;
	return 0;
}

void pc_streams_clear(struct pc_streams *streams)
{
	for (int id = 0; id < PC_TRACE_IDS; id++)
		kvfree(streams->by_id[id]);
}

void pc_streams_break(struct pc_streams *streams)
{
	for (int id = 0; id < PC_TRACE_IDS; id++)
		if (streams->by_id[id])
			streams->by_id[id]->trace.flags = cpu_to_le32(PROFCOLLECT_TRACE_F_GAP);
}

static void flush(struct pc_stream *stream)
{
	if (!stream || !stream->size)
		return;
	pc_record_trace(&stream->trace, stream->size);
	stream->trace.flags = 0;
	stream->size = 0;
	cond_resched();
}

static void flush_all(struct pc_streams *streams)
{
	for (int id = 0; id < PC_TRACE_IDS; id++)
		flush(streams->by_id[id]);
}

static void put_byte(struct pc_stream *stream, u8 byte)
{
	if (!stream)
		return;
	if (stream->size == CAPACITY)
		flush(stream);
	stream->trace.data[stream->size++] = byte;
}

static struct pc_stream *split_frame(struct pc_streams *streams, struct pc_stream *stream,
				     const u8 *frame)
{
	if (get_unaligned_le32(frame) == FRAME_SYNC) {
		flush_all(streams);
		pc_streams_break(streams);
		return NULL;
	}
	for (int i = 0; i < FRAME_DATA; i += 2) {
		bool flag = frame[FRAME_DATA] >> (i / 2) & 1;
		struct pc_stream *owner = stream;

		if (frame[i] & 1)
			stream = streams->by_id[frame[i] >> 1];
		else
			put_byte(stream, frame[i] | flag);
		if (i + 1 < FRAME_DATA)
			put_byte(flag ? owner : stream, frame[i + 1]);
	}
	return stream;
}

/* Moves each of four bits to the bottom of its own 16. */
static u64 spread(u64 nibble)
{
	return nibble * 0x0000200040008001ULL & EVEN_LOW_BITS;
}

static void set_times(struct pc_stream *stream, u64 from, u64 until)
{
	if (!stream)
		return;
	stream->trace.from = cpu_to_le64(from);
	stream->trace.until = cpu_to_le64(until);
}

void pc_streams_deformat(struct pc_streams *streams, const u8 *frames, size_t size, u64 from,
			 u64 until)
{
	const u8 *end = frames + round_down(size, FRAME_SIZE);
	struct pc_stream *stream = NULL;

	for (int id = 0; id < PC_TRACE_IDS; id++)
		set_times(streams->by_id[id], from, until);

	for (const u8 *frame = frames; frame < end; frame += FRAME_SIZE) {
		u64 low = get_unaligned_le64(frame);
		u64 high = get_unaligned_le64(frame + 8);
		u8 *to;

		/* Most frames change no ID. */
		if ((low | high) & EVEN_LOW_BITS || !stream ||
		    stream->size > CAPACITY - FRAME_SIZE) {
			stream = split_frame(streams, stream, frame);
			continue;
		}
		to = stream->trace.data + stream->size;
		put_unaligned_le64(low | spread(high >> 56 & 0xf), to);
		put_unaligned_le64(high | spread(high >> 60), to + 8);
		stream->size += FRAME_DATA;
	}
	flush_all(streams);
}
