/* SPDX-License-Identifier: GPL-2.0 */
/* One thread's share of decoding a capture, in no order. */
#ifndef LOAD_SHARE_H
#define LOAD_SHARE_H

#include "load/batches.h"

/* What the threads that decode one capture have in common. */
struct shared_work {
	int next_stream; /* the first stream that no thread has taken */
	struct batch_queue queue;
	void (*progress)(void *context, size_t size);
	void *progress_context;
};

/*
 * Reads and decodes streams of @context's capture until none is left, and then decodes batches of
 * the streams that other threads still read.
 */
int share_decode(struct shared_work *work, struct decode_context *context);

#endif /* LOAD_SHARE_H */
