/* SPDX-License-Identifier: GPL-2.0 */
/* The module's records: checking one, and walking those of an .etmtrace file. */
#ifndef ETMTRACE_READER_H
#define ETMTRACE_READER_H

#include "util/input_file.h"
#include "uapi/profcollect_record.h"

/* The most that record_size() gives for a valid header. */
#define RECORD_SIZE_MAX (sizeof(struct profcollect_record) + PROFCOLLECT_BODY_MAX)

/* Whether the magic and the sizes are those of a record. */
bool record_header_is_valid(const struct profcollect_record *header);
/* Of header, body and padding. */
size_t record_size(const struct profcollect_record *header);
/* These take a valid header that the rest of its record follows in memory. */
u32 record_crc(const struct profcollect_record *header);
bool record_is_intact(const struct profcollect_record *header);

/* NULL for a type that this version does not know. */
const char *record_type_name(u16 type);

/* An intact record of a file, in the host's byte order. */
struct record {
	u64 offset; /* in the file */
	u64 damaged_bytes; /* skipped just before it */
	u16 type;
	u16 flags;
	u32 stored_size;
	u32 size;
	u32 window;
	u64 seq;
};

struct record_iter;

/* Checks the file's header, and refuses a newer version. */
int record_iter_new(struct input_file *file, struct record_iter **iter);
/* Goes on from a record that an earlier walk found. */
struct record_iter *record_iter_at(struct input_file *file, u64 offset);
void record_iter_seek(struct record_iter *iter, u64 offset);
void record_iter_free(struct record_iter *iter);

typedef struct record_iter record_iter_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(record_iter_t, record_iter_free)

/*
 * Finds the next intact record, past any damage, and returns 1. At the end of
 * the file it returns 0, and sets only the offset and the damaged bytes.
 */
int record_iter_next(struct record_iter *iter, struct record *record);
/*
 * The first @size bytes, at most, of that record's body: decompressed, aligned
 * and valid until the next call. NULL if it does not decompress to its size.
 */
const void *record_iter_body(struct record_iter *iter, size_t size);

#endif /* ETMTRACE_READER_H */
