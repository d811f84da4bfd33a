/* SPDX-License-Identifier: GPL-2.0 */
/* Stores the contents of a text as TEXT_PART records. See struct profcollect_text_part. */
#ifndef ETMTRACE_TEXT_FILE_H
#define ETMTRACE_TEXT_FILE_H

#include "uapi/profcollect_record.h"
#include "util/util.h"

/* In the data directory and in a report, the directory that has a file for each text. */
#define TEXTS_DIR "kernel"
#define TEXT_SUFFIX ".text"

/* Returns the name of that file. The caller frees it. */
char *text_file_name(u64 instance, u32 number);
/* Returns whether @name is that of a text of @instance. */
bool text_file_is_of(const char *name, u64 instance);

typedef int (*text_part_fn)(void *context, const struct profcollect_record *record, size_t size);

/* Calls @fn with each record of @contents, until it returns non-zero. Returns that value, or 0. */
int text_make_parts(u64 instance, u32 number, const GByteArray *contents, text_part_fn fn,
		    void *context);

#endif /* ETMTRACE_TEXT_FILE_H */
