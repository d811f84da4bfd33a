/* SPDX-License-Identifier: GPL-2.0 */
/* A lock-free queue of one CPU's samples, from the counter's interrupt handler to the worker. */
#ifndef KMOD_SAMPLING_QUEUE_H
#define KMOD_SAMPLING_QUEUE_H

#include <linux/sizes.h>

#include "sampling/stack.h"

#define PC_QUEUE_SIZE SZ_256K

/*
 * A zeroed structure is an empty queue. Positions only grow, and are taken modulo PC_QUEUE_SIZE. A
 * sample never wraps: if it starts near the end, it extends into the spare bytes of @data.
 */
struct pc_queue {
	unsigned long head; /* written by the interrupt handler */
	unsigned long tail; /* written by the worker */
	atomic_t dropped;
	u8 data[PC_QUEUE_SIZE + PC_SAMPLE_MAX_SIZE] __aligned(8);
};

static inline size_t pc_sample_size(const struct profcollect_sample *sample)
{
	return struct_size(sample, stack,
			   le16_to_cpu(sample->nr_kernel) + le16_to_cpu(sample->nr_user));
}

static inline struct profcollect_sample *pc_queue_at(struct pc_queue *queue, unsigned long position)
{
	return (void *)queue->data + position % PC_QUEUE_SIZE;
}

/* Returns room for a sample of any size. If the queue is full, counts a drop and returns NULL. */
static inline struct profcollect_sample *pc_queue_reserve(struct pc_queue *queue)
{
	/* Pairs with pc_queue_release(): the worker has finished reading what we overwrite. */
	if (queue->head - smp_load_acquire(&queue->tail) <= PC_QUEUE_SIZE - PC_SAMPLE_MAX_SIZE)
		return pc_queue_at(queue, queue->head);
	atomic_inc(&queue->dropped);
	return NULL;
}

static inline void pc_queue_commit(struct pc_queue *queue, const struct profcollect_sample *sample)
{
	/* Pairs with pc_queue_head(): the sample is complete before the worker sees it. */
	smp_store_release(&queue->head, queue->head + pc_sample_size(sample));
}

static inline unsigned long pc_queue_head(const struct pc_queue *queue)
{
	return smp_load_acquire(&queue->head); /* see pc_queue_commit() */
}

static inline void pc_queue_release(struct pc_queue *queue, unsigned long position)
{
	smp_store_release(&queue->tail, position); /* see pc_queue_reserve() */
}

#define pc_queue_for_each(sample, queue, end)   \
	for (unsigned long at_ = (queue)->tail; \
	     at_ != (end) && ((sample) = pc_queue_at(queue, at_)); at_ += pc_sample_size(sample))

#endif /* KMOD_SAMPLING_QUEUE_H */
