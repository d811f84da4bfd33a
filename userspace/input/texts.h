/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The contents of the texts that this process has read: see struct profcollect_text. They are
 * kept for the whole process, because one input may hold a text that a later one needs. Only the
 * thread that reads the inputs may call these functions.
 */
#ifndef INPUT_TEXTS_H
#define INPUT_TEXTS_H

#include "etmtrace/reader.h"
#include "symbols/live_code.h"

struct patch {
	u32 offset; /* of a whole word in the code */
	u32 word;
};

/* Takes the TEXT_PART record at @iter. A text that lacks a part is ignored. */
int texts_add_part(struct record_iter *iter);
/* Takes all the TEXT_PART records of @file. */
int texts_read(struct input_file *file);

/*
 * Returns the code of @text with @patches applied, or NULL if its contents are not known. Also
 * looks in the data directory that the trace at @path belongs to.
 */
const struct live_code *texts_find(u64 instance, const struct text_entry *text,
				   const GArray *patches, const char *path);

#endif /* INPUT_TEXTS_H */
