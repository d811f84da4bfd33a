/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Checks one raw record: a record as the ring and an .etmtrace file hold it,
 * little-endian and possibly compressed. uapi/profcollect_record.h has the layout.
 */
#ifndef ETMTRACE_RECORD_H
#define ETMTRACE_RECORD_H

#include "uapi/profcollect_record.h"
#include "util/util.h"

/* The most that record_size() returns for a valid header. */
#define RECORD_SIZE_MAX (sizeof(struct profcollect_record) + PROFCOLLECT_BODY_MAX)

/* Returns whether the magic number is right and the sizes are within the format's limits. */
bool record_header_is_valid(const struct profcollect_record *header);
/* Returns the size of the whole record: header, stored body and padding. */
size_t record_size(const struct profcollect_record *header);
u64 record_seq(const struct profcollect_record *header);
bool record_ends_window(const struct profcollect_record *header);

/*
 * Compute the record's checksum, and compare it with the stored checksum. The
 * header must be valid, and the rest of the record must follow it in memory.
 */
u32 record_crc(const struct profcollect_record *header);
bool record_is_intact(const struct profcollect_record *header);

/*
 * Returns the body, of which only the first @size bytes are sure to be there, or NULL if those do not
 * decompress. A compressed body goes to @buffer, which has room for PROFCOLLECT_BODY_MAX bytes.
 */
const void *record_body(const struct profcollect_record *header, size_t size, void *buffer);

/* Returns NULL for a type that this version does not know. */
const char *record_type_name(u16 type);

#endif /* ETMTRACE_RECORD_H */
