// SPDX-License-Identifier: GPL-2.0
/*
 * A frame is 16 bytes (CoreSight Architecture Specification, "Trace Formatter"). The last byte
 * holds one flag bit for each even byte. An odd byte is data. An even byte with bit 0 clear is data
 * too, and its flag is the real bit 0. An even byte with bit 0 set is a new trace ID, and its flag
 * says that the following byte still belongs to the previous ID.
 */
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "core/trace_batch.h"
#include "etm/deformat.h"

#define FRAME_DATA_SIZE (PC_FRAME_SIZE - 1)
/* When the buffer has wrapped, the driver overwrites the oldest frame with four of these words. */
#define FRAME_SYNC 0x7fffffff
#define FIRST_RESERVED_ID 0x70
#define EVEN_LOW_BITS 0x0001000100010001ULL

struct pc_unit_buffer {
	struct pc_trace_batch *batch;
	bool dropping;
	size_t size; /* of @trace.data */
	struct profcollect_trace trace;
};

int pc_unit_buffers_add(struct pc_unit_buffers *buffers, u8 trace_id, int cpu,
			struct pc_trace_batch *batch)
{
	struct pc_unit_buffer *buffer;

	if (!trace_id || trace_id >= FIRST_RESERVED_ID || buffers->by_id[trace_id])
		return -EINVAL;
	buffer = kvmalloc(struct_size(buffer, trace.data, PC_TRACE_DATA_MAX),
			  GFP_KERNEL | __GFP_NOWARN);
	if (!buffer)
		return -ENOMEM;
	buffer->batch = batch;
	buffer->size = 0;
	buffer->trace.cpu = cpu_to_le32(cpu);
	buffer->trace.flags = cpu_to_le32(PROFCOLLECT_TRACE_F_GAP);
	buffers->by_id[trace_id] = buffer;
	return 0;
}

void pc_unit_buffers_free(struct pc_unit_buffers *buffers)
{
	for (int id = 0; id < PC_NR_TRACE_IDS; id++)
		kvfree(buffers->by_id[id]);
}

void pc_unit_buffers_mark_gap(struct pc_unit_buffers *buffers)
{
	for (int id = 0; id < PC_NR_TRACE_IDS; id++)
		if (buffers->by_id[id])
			buffers->by_id[id]->trace.flags = cpu_to_le32(PROFCOLLECT_TRACE_F_GAP);
}

void pc_unit_buffers_begin_window(struct pc_unit_buffers *buffers)
{
	for (int id = 0; id < PC_NR_TRACE_IDS; id++)
		if (buffers->by_id[id] && !buffers->by_id[id]->trace.flags)
			buffers->by_id[id]->trace.flags =
				cpu_to_le32(PROFCOLLECT_TRACE_F_GAP | PROFCOLLECT_TRACE_F_NO_LOSS);
}

void pc_unit_buffers_begin_copy(struct pc_unit_buffers *buffers, u64 from, u64 until)
{
	for (int id = 0; id < PC_NR_TRACE_IDS; id++) {
		if (!buffers->by_id[id])
			continue;
		buffers->by_id[id]->trace.from = cpu_to_le64(from);
		buffers->by_id[id]->trace.until = cpu_to_le64(until);
		buffers->by_id[id]->dropping = false;
	}
}

void pc_unit_buffers_drop_cpu(struct pc_unit_buffers *buffers, u32 cpu)
{
	for (int id = 0; id < PC_NR_TRACE_IDS; id++)
		if (buffers->by_id[id] && buffers->by_id[id]->trace.cpu == cpu_to_le32(cpu))
			buffers->by_id[id]->dropping = true;
}

static void flush(struct pc_unit_buffer *buffer)
{
	if (!buffer || !buffer->size)
		return;
	if (buffer->dropping)
		cond_resched();
	else
		pc_trace_batch_add(buffer->batch, &buffer->trace, buffer->size);
	buffer->trace.flags = cpu_to_le32(buffer->dropping ? PROFCOLLECT_TRACE_F_GAP : 0);
	buffer->size = 0;
}

static void flush_all(struct pc_unit_buffers *buffers)
{
	for (int id = 0; id < PC_NR_TRACE_IDS; id++)
		flush(buffers->by_id[id]);
}

/* Moves each of four flag bits to bit 0 of its even byte. */
static u64 spread_flags(u64 nibble)
{
	return nibble * 0x0000200040008001ULL & EVEN_LOW_BITS;
}

/* Writes a frame to @to, with bit 0 of each even byte restored as if every byte were data. */
static __always_inline void restore_data(u8 *to, u64 low, u64 high)
{
	put_unaligned_le64(low | spread_flags(high >> 56 & 0xf), to);
	put_unaligned_le64(high | spread_flags(high >> 60), to + 8);
}

/* @data must have a whole frame of readable bytes: a copy of fixed size takes no call. */
static __always_inline void append(struct pc_unit_buffer *buffer, const u8 *data, size_t size)
{
	if (!buffer || !size)
		return;
	if (buffer->size > PC_TRACE_DATA_MAX - PC_FRAME_SIZE)
		flush(buffer);
	put_unaligned_le64(get_unaligned_le64(data), buffer->trace.data + buffer->size);
	put_unaligned_le64(get_unaligned_le64(data + 8), buffer->trace.data + buffer->size + 8);
	buffer->size += size;
}

/* Returns a bit for each even byte of half a frame that is a trace ID. */
static unsigned int find_ids(u64 half)
{
	return (half & EVEN_LOW_BITS) * 0x1000200040008000ULL >> 60;
}

/*
 * @buffer belongs to the current trace ID, and is NULL if that ID is unknown. Returns the buffer
 * that is current after the frame.
 */
static struct pc_unit_buffer *deformat_frame(struct pc_unit_buffers *buffers,
					     struct pc_unit_buffer *buffer, const u8 *frame)
{
	u64 low = get_unaligned_le64(frame), high = get_unaligned_le64(frame + 8);
	unsigned long ids = find_ids(low) | find_ids(high) << 4;
	u8 data[2 * PC_FRAME_SIZE] = {};
	size_t from = 0;

	if ((u32)low == FRAME_SYNC) {
		flush_all(buffers);
		pc_unit_buffers_mark_gap(buffers);
		return NULL;
	}
	restore_data(data, low, high);
	for (; ids; ids &= ids - 1) {
		size_t i = 2 * __builtin_ctzl(ids);
		bool delayed = frame[FRAME_DATA_SIZE] >> (i / 2) & 1 && i + 1 < FRAME_DATA_SIZE;

		data[i] = data[i + 1];
		append(buffer, data + from, i + delayed - from);
		buffer = buffers->by_id[frame[i] >> 1];
		from = i + 1 + delayed;
	}
	append(buffer, data + from, FRAME_DATA_SIZE - from);
	return buffer;
}

/* Copies frames until one has a trace ID, or @buffer is nearly full. Returns the next frame. */
static const u8 *copy_data_frames(struct pc_unit_buffer *buffer, const u8 *frame, const u8 *end)
{
	size_t room = round_down(PC_TRACE_DATA_MAX - buffer->size, PC_FRAME_SIZE);
	u8 *to = buffer->trace.data + buffer->size;

	for (end = frame + min_t(size_t, end - frame, room); frame < end; frame += PC_FRAME_SIZE) {
		u64 low = get_unaligned_le64(frame), high = get_unaligned_le64(frame + 8);

		if ((low | high) & EVEN_LOW_BITS)
			break;
		restore_data(to, low, high);
		to += FRAME_DATA_SIZE;
	}
	buffer->size = to - buffer->trace.data;
	return frame;
}

void pc_deformat(struct pc_unit_buffers *buffers, const u8 *frames, size_t size, bool continues)
{
	struct pc_unit_buffer *buffer = continues ? buffers->last : NULL;
	const u8 *end = frames + size;

	for (const u8 *frame = frames; frame < end; frame += PC_FRAME_SIZE) {
		if (buffer)
			frame = copy_data_frames(buffer, frame, end);
		if (frame == end)
			break;
		buffer = deformat_frame(buffers, buffer, frame);
	}
	buffers->last = buffer;
	flush_all(buffers);
}
