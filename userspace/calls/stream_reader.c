// SPDX-License-Identifier: GPL-2.0
#include "calls/stream_reader.h"

/* One is being filled while the caller holds the other. */
#define NR_BUFFERS 2

struct buffer {
	struct chunk chunk; /* has no unit at the end of the stream */
	GByteArray *bytes;
};

struct stream_reader {
	const struct capture *capture;
	size_t stream;
	GThread *thread;
	struct buffer buffers[NR_BUFFERS];
	GAsyncQueue *empty;
	GAsyncQueue *full;
	struct buffer *held; /* by the caller */
	int is_cancelled;

	/* Only the thread uses these, until it has ended. */
	struct totals totals;
	int err;
};

static int hand_over(void *context, const struct chunk *chunk)
{
	struct stream_reader *reader = context;
	struct buffer *buffer = g_async_queue_pop(reader->empty);

	g_byte_array_set_size(buffer->bytes, 0);
	g_byte_array_append(buffer->bytes, chunk->data, chunk->size);
	buffer->chunk = *chunk;
	buffer->chunk.data = buffer->bytes->data;
	g_async_queue_push(reader->full, buffer);
	return g_atomic_int_get(&reader->is_cancelled) ? -ECANCELED : 0;
}

static void *read_all(void *context)
{
	struct stream_reader *reader = context;

	reader->err = reader->capture->read_stream(reader->capture, reader->stream, hand_over,
						   reader, &reader->totals);
	hand_over(reader, &(struct chunk){});
	return NULL;
}

struct stream_reader *stream_reader_new(const struct capture *capture, size_t stream)
{
	struct stream_reader *reader = g_new0(struct stream_reader, 1);

	reader->capture = capture;
	reader->stream = stream;
	reader->empty = g_async_queue_new();
	reader->full = g_async_queue_new();
	for (int i = 0; i < NR_BUFFERS; i++) {
		reader->buffers[i].bytes = g_byte_array_new();
		g_async_queue_push(reader->empty, &reader->buffers[i]);
	}
	reader->thread = g_thread_new("stream", read_all, reader);
	return reader;
}

const struct chunk *stream_reader_next(struct stream_reader *reader)
{
	if (reader->held && !reader->held->chunk.unit)
		return NULL;
	if (reader->held)
		g_async_queue_push(reader->empty, reader->held);
	reader->held = g_async_queue_pop(reader->full);
	return reader->held->chunk.unit ? &reader->held->chunk : NULL;
}

int stream_reader_close(struct stream_reader *reader, struct totals *totals)
{
	int err;

	g_atomic_int_set(&reader->is_cancelled, true);
	while (stream_reader_next(reader))
		;
	g_thread_join(reader->thread);
	totals_merge(totals, &reader->totals);
	err = reader->err;
	for (int i = 0; i < NR_BUFFERS; i++)
		g_byte_array_unref(reader->buffers[i].bytes);
	g_async_queue_unref(reader->full);
	g_async_queue_unref(reader->empty);
	g_free(reader);
	return err;
}
