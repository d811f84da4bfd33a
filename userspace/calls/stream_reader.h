/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads a capture's stream one chunk at a time, so that the caller can take turns between streams.
 * Each reader has a thread, which reads and decompresses one chunk ahead.
 */
#ifndef CALLS_STREAM_READER_H
#define CALLS_STREAM_READER_H

#include "input/capture.h"

struct stream_reader;

struct stream_reader *stream_reader_new(const struct capture *capture, size_t stream);
/* Returns the next chunk, which is valid until the next call, or NULL at the end or on error. */
const struct chunk *stream_reader_next(struct stream_reader *reader);
/* Adds the losses of the reading to @totals. Returns the error that ended the stream, if any. */
int stream_reader_close(struct stream_reader *reader, struct totals *totals);

#endif /* CALLS_STREAM_READER_H */
