// SPDX-License-Identifier: GPL-2.0
#include "input/perf_records.h"

#include <zstd.h>

#include "input/decompression.h"

#define HEADER_SIZE sizeof(struct perf_event_header)
#define RECORD_MAX UINT16_MAX
/* Trace lies between the records, so much of a longer read would be wasted. */
#define READ_AHEAD (8 << 10)
/* A positive result that stops the walk without an error. Earlier records stay valid. */
#define DAMAGED 1

struct walker {
	struct perf_file *perf;
	struct perf_walk *walk;
	u64 next;
	u64 end;
	u64 buffer_offset;
	size_t buffered;
	u8 buffer[RECORD_MAX + READ_AHEAD];

	/*
	 * The compressed records hold pieces of one zstd stream. A record inside the
	 * stream may be split between pieces.
	 */
	ZSTD_DCtx *zstd;
	u64 budget; /* how many more bytes decompression may produce */
	size_t nr_decompressed;
	u8 decompressed[2 * RECORD_MAX];
};

/* Returns the size of the whole record. */
static u64 parse_header(struct cursor *c, struct perf_record *record)
{
	*record = (struct perf_record){ .tid = PERF_NONE, .cpu = PERF_NONE };
	record->type = cursor_u32(c);
	record->misc = cursor_u16(c);
	return cursor_u16(c);
}

/*
 * Returns a record's trailer fields. If events differ in those, each record ends
 * with its event ID.
 */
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

static void parse_trailer(const struct perf_file *perf, struct perf_record *record)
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

static int emit_record(struct walker *w, struct perf_record *record)
{
	int err;

	record->time = ++w->walk->nr_records;
	if (record->type < PERF_RECORD_HEADER_ATTR && record->type != PERF_RECORD_SAMPLE)
		parse_trailer(w->perf, record);
	if (record->body.overrun)
		return DAMAGED;
	err = w->walk->fn(w->walk->context, record);
	return err ?: record->body.overrun ? DAMAGED : 0;
}

/*
 * Emits the whole records that have been decompressed, and keeps a partial last
 * record for later.
 */
static int emit_decompressed(struct walker *w)
{
	struct cursor rest = { w->decompressed, w->nr_decompressed, false };
	int err = 0;

	while (!err && rest.left >= HEADER_SIZE) {
		struct perf_record record;
		struct cursor c = rest;
		u64 size = parse_header(&c, &record);

		if (size < HEADER_SIZE)
			return DAMAGED;
		if (size > rest.left)
			break;
		record.body = cursor_take(&c, size - HEADER_SIZE);
		err = emit_record(w, &record);
		rest = c;
	}
	memmove(w->decompressed, rest.at, rest.left);
	w->nr_decompressed = rest.left;
	return err;
}

static int decompress_records(struct walker *w, struct cursor data)
{
	ZSTD_inBuffer in = { data.at, data.left, 0 };
	bool full = false;
	int err = data.overrun ? DAMAGED : 0;

	w->walk->compressed = true;
	w->zstd = w->zstd ?: ZSTD_createDCtx();
	if (!w->zstd)
		return fail(ENOMEM, "%s: out of memory", w->perf->file->path);
	while (!err && (in.pos < in.size || full)) {
		ZSTD_outBuffer out = { w->decompressed, sizeof(w->decompressed),
				       w->nr_decompressed };

		if (ZSTD_isError(ZSTD_decompressStream(w->zstd, &out, &in)))
			return DAMAGED;
		if (__builtin_sub_overflow(w->budget, out.pos - w->nr_decompressed, &w->budget))
			return fail(EFBIG, "%s: the data decompresses to more than the size limit",
				    w->perf->file->path);
		full = out.pos == out.size;
		w->nr_decompressed = out.pos;
		err = emit_decompressed(w);
	}
	return err;
}

/* Points @bytes at the next @size bytes of the section, and advances past them. */
static int read_bytes(struct walker *w, u64 size, struct cursor *bytes)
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
		if (!w->walk->is_repeat)
			perf_file_add_event(w->perf, attr, record->body);
		return attr.overrun ? DAMAGED : 0;
	case PERF_RECORD_HEADER_TRACING_DATA:
		return skip_bytes(w, cursor_u32(&c));
	case PERF_RECORD_COMPRESSED:
		return decompress_records(w, c);
	case PERF_RECORD_COMPRESSED2:
		size = cursor_u64(&c);
		return decompress_records(w, cursor_take(&c, size));
	case PERF_RECORD_AUXTRACE:
		size = cursor_u64(&c);
		record->payload = (struct perf_section){ w->next, MIN(size, w->end - w->next) };
		return emit_record(w, record) ?: skip_bytes(w, size);
	default:
		return emit_record(w, record);
	}
}

static int read_record(struct walker *w)
{
	struct perf_record record;
	struct cursor header;
	u64 size;
	int err = read_bytes(w, HEADER_SIZE, &header);

	if (err)
		return err;
	size = parse_header(&header, &record);
	/* Skip simpleperf's own record types. They keep the high bits of their size in misc. */
	if (record.type >= SIMPLEPERF_RECORD_FIRST)
		return skip_bytes(w, ((u64)record.misc << 16 | size) - HEADER_SIZE);
	return read_bytes(w, size - HEADER_SIZE, &record.body) ?: dispatch(w, &record);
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
		err = read_record(w);
	}
	ZSTD_freeDCtx(w->zstd);
	if (err < 0)
		return err;
	if (err || w->nr_decompressed)
		walk->damage = MAX(offset, 1);
	return 0;
}
