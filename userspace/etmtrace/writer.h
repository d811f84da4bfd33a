/* SPDX-License-Identifier: GPL-2.0 */
/* Writes one .etmtrace file from raw records. The caller opens, syncs and closes the file. */
#ifndef ETMTRACE_WRITER_H
#define ETMTRACE_WRITER_H

#include "uapi/profcollect_record.h"
#include "util/util.h"

struct record_writer {
	int fd;
	const char *name; /* for error messages; borrowed */
	u64 size; /* the bytes written so far, including those of a write that failed midway */
	bool in_window; /* a record has been written, and the last one did not end its window */
};

/* Writes nothing: the file's header is written with the first record. */
void record_writer_init(struct record_writer *writer, int fd, const char *name);

/* Appends @record, which is whole and @size bytes long with its body and padding. */
int record_writer_add(struct record_writer *writer, const struct profcollect_record *record,
		      size_t size);

/*
 * Ends the open window early. Writes a WINDOW_END record in place of @next, the
 * first record that is left out, so that the sequence numbers have no hole. The
 * end time is 0, which makes a reader end the window at its last data.
 */
int record_writer_end_window(struct record_writer *writer, const struct profcollect_record *next);

/*
 * Returns the space that a file needs to take @record and then still end its
 * window. With @first, that includes the file's header.
 */
u64 record_writer_space_needed(const struct profcollect_record *record, bool first);

#endif /* ETMTRACE_WRITER_H */
