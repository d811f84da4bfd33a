// SPDX-License-Identifier: GPL-2.0
#include "etmtrace/record.h"

#include <endian.h>
#include <lz4.h>
#include <zlib.h>

bool record_header_is_valid(const struct profcollect_record *header)
{
	u32 stored_size = le32toh(header->stored_size), size = le32toh(header->size);

	return le32toh(header->magic) == PROFCOLLECT_RECORD_MAGIC &&
	       stored_size <= PROFCOLLECT_BODY_MAX && size <= PROFCOLLECT_BODY_MAX &&
	       (header->flags || stored_size == size);
}

size_t record_size(const struct profcollect_record *header)
{
	size_t stored_size = le32toh(header->stored_size);

	return sizeof(*header) + stored_size + (-stored_size % PROFCOLLECT_RECORD_ALIGN);
}

u64 record_seq(const struct profcollect_record *header)
{
	return le64toh(header->seq);
}

bool record_ends_window(const struct profcollect_record *header)
{
	return le16toh(header->type) == PROFCOLLECT_RECORD_WINDOW_END;
}

u32 record_crc(const struct profcollect_record *header)
{
	size_t skip = offsetof(struct profcollect_record, type);

	return crc32(0, (const u8 *)header + skip, record_size(header) - skip);
}

bool record_is_intact(const struct profcollect_record *header)
{
	return record_crc(header) == le32toh(header->crc);
}

const void *record_body(const struct profcollect_record *header, size_t size, void *buffer)
{
	int stored_size = le32toh(header->stored_size), whole = le32toh(header->size);
	const char *stored = (const char *)(header + 1);
	int got;

	if (!header->flags)
		return stored;
	if (le16toh(header->flags) != PROFCOLLECT_RECORD_F_LZ4)
		return NULL;
	if (size >= (size_t)whole)
		return LZ4_decompress_safe(stored, buffer, stored_size, whole) == whole ? buffer :
											  NULL;
	got = LZ4_decompress_safe_partial(stored, buffer, stored_size, size, size);
	return got == (int)size ? buffer : NULL;
}

const char *record_type_name(u16 type)
{
	static const char *const names[] = {
		[PROFCOLLECT_RECORD_WINDOW_BEGIN] = "window_begin",
		[PROFCOLLECT_RECORD_WINDOW_END] = "window_end",
		[PROFCOLLECT_RECORD_SOURCES] = "sources",
		[PROFCOLLECT_RECORD_FILES] = "files",
		[PROFCOLLECT_RECORD_THREADS] = "threads",
		[PROFCOLLECT_RECORD_MAPS] = "maps",
		[PROFCOLLECT_RECORD_TRACE] = "trace",
		[PROFCOLLECT_RECORD_LOSSES] = "losses",
		[PROFCOLLECT_RECORD_SAMPLING] = "sampling",
		[PROFCOLLECT_RECORD_PROCESSES] = "processes",
		[PROFCOLLECT_RECORD_SYMBOLS] = "symbols",
		[PROFCOLLECT_RECORD_SAMPLES] = "samples",
		[PROFCOLLECT_RECORD_BINARIES] = "binaries",
		[PROFCOLLECT_RECORD_TARGET] = "target",
		[PROFCOLLECT_RECORD_STACK_SAMPLES] = "stack_samples",
		[PROFCOLLECT_RECORD_THREAD_EVENTS] = "thread_events",
		[PROFCOLLECT_RECORD_CLOCK] = "clock",
		[PROFCOLLECT_RECORD_TEXTS] = "texts",
		[PROFCOLLECT_RECORD_TEXT_CHANGES] = "text_changes",
		[PROFCOLLECT_RECORD_TEXT_PART] = "text_part",
	};

	return type < ARRAY_SIZE(names) ? names[type] : NULL;
}
