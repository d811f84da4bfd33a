// SPDX-License-Identifier: GPL-2.0
#include "input/perf_records.h"

#include <zstd.h>

#include "input/decompression.h"

#define HEADER_SIZE sizeof(struct perf_event_header)
#define RECORD_MAX UINT16_MAX
/* Trace lies between the records, so much of a longer read would be wasted. */
#define READ_AHEAD (8 << 10)
/* Not an errno: the walk stops, and keeps what it has. */
#define DAMAGED 1

struct walker {
	struct perf_file *perf;
	struct perf_walk *walk;
	u64 next;
	u64 end;
	u64 buffer_offset;
	size_t buffered;
	u8 buffer[RECORD_MAX + READ_AHEAD];

	/* Compressed records are pieces of one stream, cut with no regard to the records in it. */
	ZSTD_DCtx *zstd;
	u64 budget; /* of bytes that they may still become */
	size_t nr_inflated;
	u8 inflated[2 * RECORD_MAX];
};

/* Gives the size of the whole record. */
static u64 take_header(struct cursor *c, struct perf_record *record)
{
	*record = (struct perf_record){ .tid = PERF_NONE, .cpu = PERF_NONE };
	record->type = cursor_u32(c);
	record->misc = cursor_u16(c);
	return cursor_u16(c);
}

/* Events whose trailers differ end them with the event's ID. */
static u64 trailer_fields(const struct perf_file *perf, struct cursor body)
{
	void *fields;

	if (!(perf->trailer & PERF_SAMPLE_IDENTIFIER))
		return perf->trailer;
	cursor_take(&body, body.left - sizeof(u64));
	if (g_hash_table_lookup_extended(perf->trailers, GSIZE_TO_POINTER(cursor_u64(&body)), NULL,
					 &fields))
		return GPOINTER_TO_SIZE(fields);
	return perf->trailer;
}

static void take_trailer(const struct perf_file *perf, struct perf_record *record)
{
	u64 fields = trailer_fields(perf, record->body);
	struct cursor c = record->body;

	record->body = cursor_take(&c, c.left - __builtin_popcountll(fields) * sizeof(u64));
	if (fields & PERF_SAMPLE_TID)
		record->tid = cursor_u64(&c) >> 32;
	if (fields & PERF_SAMPLE_TIME)
		record->time = cursor_u64(&c);
	if (fields & PERF_SAMPLE_ID)
		cursor_u64(&c);
	if (fields & PERF_SAMPLE_STREAM_ID)
		cursor_u64(&c);
	if (fields & PERF_SAMPLE_CPU)
		record->cpu = cursor_u32(&c);
}

static int deliver(struct walker *w, struct perf_record *record)
{
	int err;

	if (record->type == PERF_RECORD_SAMPLE)
		return 0;
	record->time = ++w->walk->nr_records;
	if (record->type < PERF_RECORD_HEADER_ATTR)
		take_trailer(w->perf, record);
	if (record->body.overrun)
		return DAMAGED;
	err = w->walk->fn(w->walk->context, record);
	return err ?: record->body.overrun ? DAMAGED : 0;
}

/* Leaves the start of the last record, if the rest is still to come. */
static int deliver_inflated(struct walker *w)
{
	struct cursor rest = { w->inflated, w->nr_inflated, false };
	int err = 0;

	while (!err && rest.left >= HEADER_SIZE) {
		struct perf_record record;
		struct cursor c = rest;
		u64 size = take_header(&c, &record);

		if (size < HEADER_SIZE)
			return DAMAGED;
		if (size > rest.left)
			break;
		record.body = cursor_take(&c, size - HEADER_SIZE);
		err = deliver(w, &record);
		rest = c;
	}
	memmove(w->inflated, rest.at, rest.left);
	w->nr_inflated = rest.left;
	return err;
}

static int inflate_records(struct walker *w, struct cursor data)
{
	ZSTD_inBuffer in = { data.at, data.left, 0 };
	bool full = false;
	int err = data.overrun ? DAMAGED : 0;

	w->walk->compressed = true;
	w->zstd = w->zstd ?: ZSTD_createDCtx();
	if (!w->zstd)
		return fail(ENOMEM, "%s: out of memory", w->perf->file->path);
	while (!err && (in.pos < in.size || full)) {
		ZSTD_outBuffer out = { w->inflated, sizeof(w->inflated), w->nr_inflated };

		if (ZSTD_isError(ZSTD_decompressStream(w->zstd, &out, &in)))
			return DAMAGED;
		if (__builtin_sub_overflow(w->budget, out.pos - w->nr_inflated, &w->budget))
			return fail(EFBIG,
				    "%s: decompresses to more than any recording of its size",
				    w->perf->file->path);
		full = out.pos == out.size;
		w->nr_inflated = out.pos;
		err = deliver_inflated(w);
	}
	return err;
}

/* Takes the next @size bytes of the section. */
static int take_bytes(struct walker *w, u64 size, struct cursor *bytes)
{
	u64 at = w->next - w->buffer_offset;
	int err = 0;

	if (size > w->end - w->next)
		return DAMAGED;
	if (at > w->buffered || size > w->buffered - at) {
		w->buffer_offset = w->next;
		w->buffered = MIN(size + READ_AHEAD, w->end - w->next);
		err = input_file_read(w->perf->file, w->next, w->buffer, w->buffered);
		at = 0;
	}
	*bytes = (struct cursor){ w->buffer + at, size, false };
	w->next += size;
	return err;
}

static int skip_bytes(struct walker *w, u64 size)
{
	if (size > w->end - w->next)
		return DAMAGED;
	w->next += size;
	return 0;
}

static int dispatch(struct walker *w, struct perf_record *record)
{
	struct cursor c = record->body, attr;
	u64 size;

	switch (record->type) {
	case PERF_RECORD_HEADER_ATTR:
		size = cursor_u64(&c) >> 32;
		attr = cursor_take(&record->body, size);
		perf_file_add_event(w->perf, attr, record->body);
		return attr.overrun ? DAMAGED : 0;
	case PERF_RECORD_HEADER_TRACING_DATA:
		return skip_bytes(w, cursor_u32(&c));
	case PERF_RECORD_COMPRESSED:
		return inflate_records(w, c);
	case PERF_RECORD_COMPRESSED2:
		size = cursor_u64(&c);
		return inflate_records(w, cursor_take(&c, size));
	case PERF_RECORD_AUXTRACE:
		size = cursor_u64(&c);
		record->payload = (struct perf_section){ w->next, MIN(size, w->end - w->next) };
		return deliver(w, record) ?: skip_bytes(w, size);
	default:
		return deliver(w, record);
	}
}

static int take_record(struct walker *w)
{
	struct perf_record record;
	struct cursor header;
	u64 size;
	int err = take_bytes(w, HEADER_SIZE, &header);

	if (err)
		return err;
	size = take_header(&header, &record);
	/* simpleperf's own records can be longer, and none of them matters here. */
	if (record.type >= SIMPLEPERF_RECORD_FIRST)
		return skip_bytes(w, ((u64)record.misc << 16 | size) - HEADER_SIZE);
	return take_bytes(w, size - HEADER_SIZE, &record.body) ?: dispatch(w, &record);
}

int perf_records_walk(struct perf_file *perf, struct perf_section section, struct perf_walk *walk)
{
	g_autofree struct walker *w = g_new0(struct walker, 1);
	u64 offset = section.offset;
	int err = 0;

	w->perf = perf;
	w->walk = walk;
	w->budget = decompression_limit(perf->file->size);
	w->next = section.offset;
	w->end = section.offset + section.size;
	while (!err && w->next < w->end) {
		offset = w->next;
		err = take_record(w);
	}
	ZSTD_freeDCtx(w->zstd);
	if (err < 0)
		return err;
	if (err || w->nr_inflated)
		walk->damage = MAX(offset, 1);
	return 0;
}
