/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Batches let several threads decode one stream. The thread that reads the stream copies stretches
 * of its trace into batches, and queues them for the threads that have no stream to read.
 */
#ifndef LOAD_BATCHES_H
#define LOAD_BATCHES_H

#include "decode/unit_decoder.h"

/* The chunks of one trace unit, from a split point on. */
struct batch {
	struct scanner start;
	bool ends_at_split_point; /* and not at the end of the stream */
	GArray *chunks; /* struct chunk, without the pointer to its data */
	GByteArray *data;
};

/* The batches of one capture that wait for a thread. */
struct batch_queue {
	size_t batch_size; /* 0 if the capture's streams are not to be split */
	unsigned int nr_threads; /* that decode the capture */
	GMutex lock;
	GCond changed;
	GQueue batches;
	unsigned int nr_readers; /* the threads that may still queue batches */
};

struct batch *batch_new(const struct scanner *start, size_t capacity);
void batch_add(struct batch *batch, const struct chunk *chunk);
/* Returns the memory that the chunks take. */
size_t batch_size(const struct batch *batch);
/* Decodes and frees @batch, which has a chunk. The caller frees *@decoder, also after an error. */
int batch_decode(struct batch *batch, struct decode_context *context,
		 struct unit_decoder **decoder);

void batch_queue_init(struct batch_queue *queue, unsigned int nr_threads, size_t batch_size);
void batch_queue_clear(struct batch_queue *queue);
void batch_queue_add_reader(struct batch_queue *queue);
void batch_queue_remove_reader(struct batch_queue *queue);
/* Returns whether some thread that reads no stream has no batch waiting for it. */
bool batch_queue_has_room(struct batch_queue *queue);
void batch_queue_push(struct batch_queue *queue, struct batch *batch);
/* Waits for a batch. Returns NULL when there is neither a batch nor a reader. */
struct batch *batch_queue_pop(struct batch_queue *queue);

#endif /* LOAD_BATCHES_H */
