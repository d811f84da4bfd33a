// SPDX-License-Identifier: GPL-2.0
#include "load/batches.h"

struct batch *batch_new(const struct scanner *start, size_t capacity)
{
	struct batch *batch = g_new(struct batch, 1);

	*batch = (struct batch){
		.start = *start,
		.chunks = g_array_new(false, false, sizeof(struct chunk)),
		.data = g_byte_array_sized_new(capacity),
	};
	return batch;
}

void batch_add(struct batch *batch, const struct chunk *chunk)
{
	g_array_append_vals(batch->chunks, chunk, 1);
	g_byte_array_append(batch->data, chunk->data, chunk->size);
}

size_t batch_size(const struct batch *batch)
{
	return batch->chunks->len * sizeof(struct chunk) + batch->data->len;
}

int batch_decode(struct batch *batch, struct decode_context *context, struct unit_decoder **decoder)
{
	struct chunk *chunks = (struct chunk *)batch->chunks->data;
	const u8 *data = batch->data->data;
	int err = 0;

	*decoder = unit_decoder_new(chunks->unit, context, NULL);
	unit_decoder_take_over(*decoder, &batch->start, chunks->tid);
	for (guint i = 0; !err && i < batch->chunks->len; data += chunks[i++].size) {
		chunks[i].data = data;
		err = unit_decoder_decode(*decoder, &chunks[i]);
	}
	if (batch->ends_at_split_point)
		unit_decoder_hand_over(*decoder);
	g_array_unref(batch->chunks);
	g_byte_array_unref(batch->data);
	g_free(batch);
	return err;
}

void batch_queue_init(struct batch_queue *queue, unsigned int nr_threads, size_t batch_size)
{
	*queue = (struct batch_queue){ .batch_size = batch_size, .nr_threads = nr_threads };
	g_mutex_init(&queue->lock);
	g_cond_init(&queue->changed);
}

void batch_queue_clear(struct batch_queue *queue)
{
	g_cond_clear(&queue->changed);
	g_mutex_clear(&queue->lock);
}

void batch_queue_add_reader(struct batch_queue *queue)
{
	g_mutex_lock(&queue->lock);
	queue->nr_readers++;
	g_mutex_unlock(&queue->lock);
}

void batch_queue_remove_reader(struct batch_queue *queue)
{
	g_mutex_lock(&queue->lock);
	if (!--queue->nr_readers)
		g_cond_broadcast(&queue->changed);
	g_mutex_unlock(&queue->lock);
}

bool batch_queue_has_room(struct batch_queue *queue)
{
	bool has_room;

	g_mutex_lock(&queue->lock);
	has_room = queue->batches.length < queue->nr_threads - queue->nr_readers;
	g_mutex_unlock(&queue->lock);
	return has_room;
}

void batch_queue_push(struct batch_queue *queue, struct batch *batch)
{
	g_mutex_lock(&queue->lock);
	g_queue_push_tail(&queue->batches, batch);
	g_cond_signal(&queue->changed);
	g_mutex_unlock(&queue->lock);
}

struct batch *batch_queue_pop(struct batch_queue *queue)
{
	struct batch *batch;

	g_mutex_lock(&queue->lock);
	while (!queue->batches.length && queue->nr_readers)
		g_cond_wait(&queue->changed, &queue->lock);
	batch = g_queue_pop_head(&queue->batches);
	g_mutex_unlock(&queue->lock);
	return batch;
}
