// SPDX-License-Identifier: GPL-2.0
#include "etmtrace/reader.h"

#include <endian.h>

#define HEADER_SIZE sizeof(struct profcollect_record)
/* Enough to get many small records in one read, and little to waste after a seek. */
#define READ_AHEAD (16 << 10)
/*
 * Each header that looks valid but has a wrong CRC costs a checksum of up to a
 * whole record. Accidental damage never costs this many checksummed bytes for each
 * byte of the file, so the reader gives up there instead of taking quadratic time.
 */
#define BAD_CRC_RATIO_MAX 64

struct record_iter {
	struct input_file *file;
	u64 next; /* the file offset at which to look for a record */
	u64 bad_crc_bytes;
	const struct profcollect_record *current; /* points into @buffer */
	u64 buffer_offset; /* the file offset of @buffer */
	size_t buffered;
	u8 buffer[RECORD_SIZE_MAX + READ_AHEAD] __attribute__((aligned(PROFCOLLECT_RECORD_ALIGN)));
	u8 body[PROFCOLLECT_BODY_MAX] __attribute__((aligned(PROFCOLLECT_RECORD_ALIGN)));
};

struct record_iter *record_iter_at(struct input_file *file, u64 offset)
{
	struct record_iter *iter = g_new(struct record_iter, 1);

	memset(iter, 0, offsetof(struct record_iter, buffer));
	iter->file = input_file_get(file);
	iter->next = offset;
	return iter;
}

void record_iter_seek(struct record_iter *iter, u64 offset)
{
	iter->next = offset;
}

bool is_etmtrace_file(const struct input_file *file)
{
	struct profcollect_file_header header;

	return file->size >= sizeof(header) && !input_file_read(file, 0, &header, sizeof(header)) &&
	       !memcmp(header.magic, PROFCOLLECT_FILE_MAGIC, sizeof(header.magic));
}

int record_iter_new(struct input_file *file, struct record_iter **iter)
{
	struct profcollect_file_header header;
	u32 version, size;
	int err;

	if (file->size < sizeof(header))
		return fail(EINVAL, "%s: the file is truncated within its header", file->path);
	err = input_file_read(file, 0, &header, sizeof(header));
	if (err)
		return err;
	version = le32toh(header.version);
	size = le32toh(header.size);
	if (memcmp(header.magic, PROFCOLLECT_FILE_MAGIC, sizeof(header.magic)) != 0)
		return fail(EINVAL, "%s: not an .etmtrace file", file->path);
	if (version != PROFCOLLECT_FILE_VERSION)
		return fail(ENOTSUP,
			    "%s: .etmtrace format version %u; this profcollectctl reads version %d",
			    file->path, version, PROFCOLLECT_FILE_VERSION);
	if (size < sizeof(header) || size > file->size)
		return fail(EINVAL, "%s: the file's header is damaged", file->path);
	*iter = record_iter_at(file, size);
	return 0;
}

void record_iter_free(struct record_iter *iter)
{
	if (iter)
		input_file_put(iter->file);
	g_free(iter);
}

/* Points @bytes at an aligned copy of the @size bytes at offset @iter->next. */
static int peek(struct record_iter *iter, size_t size, const void **bytes)
{
	u64 at = iter->next - iter->buffer_offset;

	if (at > iter->buffered || size > iter->buffered - at || at % PROFCOLLECT_RECORD_ALIGN) {
		size_t wanted = MIN(size + READ_AHEAD, iter->file->size - iter->next);
		int err;

		iter->buffered = 0;
		err = input_file_read(iter->file, iter->next, iter->buffer, wanted);
		if (err)
			return err;
		iter->buffer_offset = iter->next;
		iter->buffered = wanted;
		at = 0;
	}
	*bytes = iter->buffer + at;
	return 0;
}

/* Returns 1 if an intact record is at @iter->next, 0 if not, or a negative errno. */
static int try_record(struct record_iter *iter)
{
	const void *header;
	size_t size;
	int err;

	err = peek(iter, HEADER_SIZE, &header);
	if (err || !record_header_is_valid(header))
		return err;
	size = record_size(header);
	if (!input_file_holds(iter->file, iter->next, size))
		return 0;
	err = peek(iter, size, &header);
	if (err)
		return err;
	if (record_is_intact(header)) {
		iter->current = header;
		return 1;
	}
	iter->bad_crc_bytes += size;
	if (iter->bad_crc_bytes / BAD_CRC_RATIO_MAX > iter->file->size)
		return fail(EINVAL, "%s: too damaged to read beyond byte %" PRIu64,
			    iter->file->path, iter->next);
	return 0;
}

/*
 * Advances to the next magic number. The search is not limited to aligned offsets,
 * because a transfer may have dropped bytes, or a writer may have appended to a
 * truncated file.
 */
static void skip_to_magic(struct record_iter *iter)
{
	u32 magic = htole32(PROFCOLLECT_RECORD_MAGIC);
	size_t at = iter->next - iter->buffer_offset + 1;
	const u8 *found = memmem(iter->buffer + at, iter->buffered - at, &magic, sizeof(magic));

	at = found ? (size_t)(found - iter->buffer) : iter->buffered - (sizeof(magic) - 1);
	iter->next = iter->buffer_offset + at;
}

int record_iter_next(struct record_iter *iter, struct record *record)
{
	const struct profcollect_record *header;
	u64 start = iter->next;
	int found = 0;

	while (!found && input_file_holds(iter->file, iter->next, HEADER_SIZE)) {
		found = try_record(iter);
		if (!found)
			skip_to_magic(iter);
	}
	if (found < 0)
		return found;
	if (!found)
		iter->next = iter->file->size;
	*record = (struct record){ .offset = iter->next, .damaged_bytes = iter->next - start };
	if (!found)
		return 0;

	header = iter->current;
	record->type = le16toh(header->type);
	record->flags = le16toh(header->flags);
	record->stored_size = le32toh(header->stored_size);
	record->size = le32toh(header->size);
	record->window = le32toh(header->window);
	record->seq = record_seq(header);
	iter->next += record_size(header);
	return 1;
}

const void *record_iter_body(struct record_iter *iter, size_t size)
{
	return record_body(iter->current, size, iter->body);
}

void record_iter_entries(struct record_iter *iter, struct entry_iter *entries)
{
	u32 size = le32toh(iter->current->size);

	entry_iter_init(entries, le16toh(iter->current->type), record_iter_body(iter, size), size);
}

bool record_iter_peek_trace(struct record_iter *iter, struct trace_entry *trace)
{
	size_t size = le32toh(iter->current->size), head_size = sizeof(struct profcollect_trace);
	struct entry_iter entries;
	union entry entry;

	if (size < head_size)
		return false;
	entry_iter_init(&entries, PROFCOLLECT_RECORD_TRACE, record_iter_body(iter, head_size),
			head_size);
	if (!entry_iter_next(&entries, &entry))
		return false;
	*trace = entry.trace;
	trace->data = NULL;
	trace->size = size - head_size;
	return true;
}
