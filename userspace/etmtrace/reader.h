/* SPDX-License-Identifier: GPL-2.0 */
/* Iterates over the records of an .etmtrace file, and skips damaged bytes between them. */
#ifndef ETMTRACE_READER_H
#define ETMTRACE_READER_H

#include "etmtrace/entries.h"
#include "etmtrace/record.h"
#include "util/input_file.h"

/* An intact record's place in the file, and its header in the host's byte order. */
struct record {
	u64 offset;
	u64 damaged_bytes; /* skipped just before @offset */
	u16 type;
	u16 flags;
	u32 stored_size;
	u32 size;
	u32 window;
	u64 seq;
};

struct record_iter;

/* Returns whether @file starts with the header of an .etmtrace file, of any version. */
bool is_etmtrace_file(const struct input_file *file);

/*
 * Checks the file's header, and allocates an iterator at the first record.
 * Fails for another version of the format. An iterator holds a reference to @file.
 */
int record_iter_new(struct input_file *file, struct record_iter **iter);
/* These two return to the @offset of a record that an earlier iterator found. */
struct record_iter *record_iter_at(struct input_file *file, u64 offset);
void record_iter_seek(struct record_iter *iter, u64 offset);
void record_iter_free(struct record_iter *iter);

typedef struct record_iter record_iter_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(record_iter_t, record_iter_free)

/*
 * Makes the next intact record the current record, and returns 1. At the end of
 * the file, returns 0 and sets only @record's offset and damaged_bytes. Returns
 * a negative errno if the file cannot be read.
 */
int record_iter_next(struct record_iter *iter, struct record *record);

/*
 * The functions below read the current record. The pointers that they give are
 * valid until the next call with @iter.
 */

/* Starts @entries at the record's first entry. A body that does not decompress is malformed. */
void record_iter_entries(struct record_iter *iter, struct entry_iter *entries);
/*
 * Parses a TRACE record without decompressing its packets, and so sets
 * @trace->data to NULL. Returns false if the record is malformed.
 */
bool record_iter_peek_trace(struct record_iter *iter, struct trace_entry *trace);
/*
 * Returns the decompressed and aligned body, of which only the first @size
 * bytes are sure to be there. Returns NULL if those bytes do not decompress.
 */
const void *record_iter_body(struct record_iter *iter, size_t size);

#endif /* ETMTRACE_READER_H */
