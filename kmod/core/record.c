// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/vmalloc.h>

#include "core/record.h"
#include "core/ring.h"
#include "core/stats.h"

static struct pc_compressor *compressor;
static u32 window_number;

static struct {
	bool abandoned;
	enum profcollect_loss_cause cause; /* why the window was abandoned */
	u64 abandoned_at;
	struct profcollect_loss losses[__PROFCOLLECT_LOSS_COUNT]; /* not yet written */
	enum profcollect_record_type batch_type;
	size_t batch_size;
	u8 batch[PC_BODY_MAX];
} *writer;

/* Writes one of the records that open and close a window, which the ring never refuses. */
static void write_framing(enum profcollect_record_type type, const void *body, size_t size)
{
	struct profcollect_record header = {
		.type = cpu_to_le16(type),
		.stored_size = cpu_to_le32(size),
		.size = cpu_to_le32(size),
		.window = cpu_to_le32(window_number),
	};

	pc_ring_append(pc_ring_alloc(&header, body, GFP_KERNEL | __GFP_NOFAIL), true);
}

/* Takes ownership of @record, which is NULL if it could not be made. */
static bool append(struct profcollect_record *record)
{
	if (record) {
		record->window = cpu_to_le32(window_number);
		if (!pc_ring_append(record, false))
			return true;
	}
	pc_record_abandon(PROFCOLLECT_LOSS_RING_FULL);
	return false;
}

static void count_dropped(u64 body_bytes)
{
	atomic64_add(body_bytes, &pc_stats.bytes_produced);
	atomic64_add(body_bytes, &pc_stats.bytes_dropped);
}

static bool write_record(enum profcollect_record_type type, const void *body, size_t size)
{
	if (!writer->abandoned && append(pc_compressor_make_record(compressor, type, body, size)))
		return true;
	count_dropped(size);
	return false;
}

static void write_batch(void)
{
	size_t size = writer->batch_size;

	if (size && !write_record(writer->batch_type, writer->batch, size) &&
	    (writer->batch_type == PROFCOLLECT_RECORD_SAMPLES ||
	     writer->batch_type == PROFCOLLECT_RECORD_STACK_SAMPLES))
		pc_record_loss(writer->cause, writer->abandoned_at, ktime_get_boottime_ns(), size,
			       1);
	writer->batch_size = 0;
}

/* Returns space for an entry of @size bytes at the end of the batch. */
static void *extend_batch(enum profcollect_record_type type, size_t size)
{
	if (type != writer->batch_type || writer->batch_size + size > PC_BODY_MAX)
		write_batch();
	writer->batch_type = type;
	writer->batch_size += size;
	return writer->batch + writer->batch_size - size;
}

void pc_record_add(enum profcollect_record_type type, const void *entry, size_t size)
{
	memcpy(extend_batch(type, size), entry, size);
}

void pc_record_add_named(enum profcollect_record_type type, const void *entry, size_t size,
			 const char *name)
{
	size_t length = strlen(name);
	size_t padded = ALIGN(length + 1, PROFCOLLECT_RECORD_ALIGN);
	void *room = extend_batch(type, size + padded);

	memcpy(room, entry, size);
	memcpy_and_pad(room + size, padded, name, length, 0);
}

bool pc_record_write(struct profcollect_record *record)
{
	write_batch();
	if (!writer->abandoned)
		return append(record);
	kvfree(record);
	return false;
}

bool pc_record_write_earlier(struct profcollect_record *record)
{
	return append(record);
}

void pc_record_drop_trace(u64 from, u64 until, u64 bytes, u32 nr_records)
{
	write_batch();
	pc_record_abandon(PROFCOLLECT_LOSS_RING_FULL);
	count_dropped(bytes + nr_records * sizeof(struct profcollect_trace));
	pc_record_loss(writer->cause, from, until, bytes, nr_records);
}

void pc_record_loss(enum profcollect_loss_cause cause, u64 from, u64 until, u64 bytes, u32 count)
{
	struct profcollect_loss *loss = &writer->losses[cause];

	if (!loss->count || from < le64_to_cpu(loss->from))
		loss->from = cpu_to_le64(from);
	loss->until = cpu_to_le64(max(until, le64_to_cpu(loss->until)));
	loss->cause = cpu_to_le32(cause);
	le64_add_cpu(&loss->bytes, bytes);
	le32_add_cpu(&loss->count, count);
	atomic64_add(count, &pc_stats.lost[cause]);
}

static void write_losses(bool last)
{
	struct profcollect_loss losses[__PROFCOLLECT_LOSS_COUNT];
	size_t count = 0;

	for (int cause = 0; cause < __PROFCOLLECT_LOSS_COUNT; cause++)
		if (writer->losses[cause].count)
			losses[count++] = writer->losses[cause];
	if (!count || (writer->abandoned && !last))
		return;
	if (last)
		write_framing(PROFCOLLECT_RECORD_LOSSES, losses, count * sizeof(*losses));
	else if (!write_record(PROFCOLLECT_RECORD_LOSSES, losses, count * sizeof(*losses)))
		return;
	memset(writer->losses, 0, sizeof(writer->losses));
}

void pc_record_flush(void)
{
	write_batch();
	write_losses(false);
}

void pc_record_abandon(enum profcollect_loss_cause cause)
{
	if (writer->abandoned)
		return;
	writer->abandoned = true;
	writer->cause = cause;
	writer->abandoned_at = ktime_get_boottime_ns();
}

bool pc_record_abandoned(void)
{
	return writer->abandoned;
}

u32 pc_record_begin(const struct profcollect_window_begin *begin)
{
	window_number++;
	writer->abandoned = false;
	write_framing(PROFCOLLECT_RECORD_WINDOW_BEGIN, begin, sizeof(*begin));
	return window_number;
}

void pc_record_end(u64 time)
{
	struct profcollect_window_end end = { .time = cpu_to_le64(time) };

	write_batch();
	/* Record why the window was abandoned, even if no trace had to be dropped. */
	if (writer->abandoned && !writer->losses[writer->cause].count)
		pc_record_loss(writer->cause, writer->abandoned_at, time, 0, 1);
	write_losses(true);
	write_framing(PROFCOLLECT_RECORD_WINDOW_END, &end, sizeof(end));
	pc_ring_publish();
}

int pc_record_init(void)
{
	writer = vzalloc(sizeof(*writer));
	if (!writer)
		return -ENOMEM;
	compressor = pc_compressor_create();
	if (compressor)
		return 0;
	vfree(writer);
	return -ENOMEM;
}

void pc_record_uninit(void)
{
	pc_compressor_destroy(compressor);
	vfree(writer);
}
