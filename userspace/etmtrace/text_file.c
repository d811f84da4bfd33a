// SPDX-License-Identifier: GPL-2.0
#include "etmtrace/text_file.h"

#include <endian.h>
#include <lz4.h>

#include "etmtrace/record.h"

#define PART_DATA_MAX (PROFCOLLECT_BODY_MAX - sizeof(struct profcollect_text_part))

char *text_file_name(u64 instance, u32 number)
{
	return g_strdup_printf("%016" PRIx64 "-%u" TEXT_SUFFIX, instance, number);
}

bool text_file_is_of(const char *name, u64 instance)
{
	return g_ascii_strtoull(name, NULL, 16) == instance;
}

/* @record has room for RECORD_SIZE_MAX bytes. */
static void fill_record(struct profcollect_record *record, const void *body, int size)
{
	char *stored = (char *)(record + 1);
	int compressed = LZ4_compress_default(body, stored, size, size - 1);
	int stored_size = compressed ?: size;

	if (!compressed)
		memcpy(stored, body, size);
	*record = (struct profcollect_record){
		.magic = htole32(PROFCOLLECT_RECORD_MAGIC),
		.type = htole16(PROFCOLLECT_RECORD_TEXT_PART),
		.flags = htole16(compressed ? PROFCOLLECT_RECORD_F_LZ4 : 0),
		.stored_size = htole32(stored_size),
		.size = htole32(size),
	};
	memset(stored + stored_size, 0, record_size(record) - sizeof(*record) - stored_size);
	record->crc = htole32(record_crc(record));
}

int text_make_parts(u64 instance, u32 number, const GByteArray *contents, text_part_fn fn,
		    void *context)
{
	g_autofree struct profcollect_text_part *part = g_malloc(PROFCOLLECT_BODY_MAX);
	g_autofree struct profcollect_record *record = g_malloc(RECORD_SIZE_MAX);
	int result = 0;

	for (size_t done = 0, size; !result && done < contents->len; done += size) {
		size = MIN(contents->len - done, PART_DATA_MAX);
		*part = (struct profcollect_text_part){
			.instance = htole64(instance),
			.text = htole32(number),
			.offset = htole32(done),
			.size = htole32(contents->len),
		};
		memcpy(part->data, contents->data + done, size);
		fill_record(record, part, (int)(sizeof(*part) + size));
		result = fn(context, record, record_size(record));
	}
	return result;
}
