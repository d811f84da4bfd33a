/* SPDX-License-Identifier: GPL-2.0 */
/* A lock-free queue of one CPU's samples, from the counter's interrupt handler to the worker. */
#ifndef KMOD_SAMPLING_QUEUE_H
#define KMOD_SAMPLING_QUEUE_H

#include <linux/sizes.h>

#include "sampling/stack.h"

/*
 * Positions start at 0 and only grow, and are taken modulo @size. A sample never wraps: @data has
 * pc_sample_max_size() spare bytes, for a sample that starts near the end.
 */
struct pc_queue {
	size_t size; /* a power of two */
	bool has_copies; /* a copy of the stack follows each sample */
	unsigned long head; /* written by the interrupt handler */
	unsigned long tail; /* written by the worker */
	atomic_t dropped;
	u8 data[] __aligned(8);
};

static inline size_t pc_sample_max_size(bool has_copy)
{
	return PC_SAMPLE_MAX_SIZE + (has_copy ? PC_STACK_COPY_MAX_SIZE : 0);
}

static inline size_t pc_queue_sample_size(const struct pc_queue *queue,
					  const struct profcollect_sample *sample)
{
	const struct profcollect_stack_copy *copy = pc_sample_stack_copy(sample);
	size_t size = (const void *)copy - (const void *)sample;

	return queue->has_copies ? size + sizeof(*copy) + le64_to_cpu(copy->size) : size;
}

static inline struct profcollect_sample *pc_queue_at(struct pc_queue *queue, unsigned long position)
{
	return (void *)queue->data + (position & (queue->size - 1));
}

/* Returns room for a sample of any size. If the queue is full, counts a drop and returns NULL. */
static inline struct profcollect_sample *pc_queue_reserve(struct pc_queue *queue)
{
	/* Pairs with pc_queue_release(): the worker has finished reading what we overwrite. */
	if (queue->head - smp_load_acquire(&queue->tail) <=
	    queue->size - pc_sample_max_size(queue->has_copies))
		return pc_queue_at(queue, queue->head);
	atomic_inc(&queue->dropped);
	return NULL;
}

static inline void pc_queue_commit(struct pc_queue *queue, const struct profcollect_sample *sample)
{
	/* Pairs with pc_queue_head(): the sample is complete before the worker sees it. */
	smp_store_release(&queue->head, queue->head + pc_queue_sample_size(queue, sample));
}

static inline unsigned long pc_queue_head(const struct pc_queue *queue)
{
	return smp_load_acquire(&queue->head); /* see pc_queue_commit() */
}

static inline void pc_queue_release(struct pc_queue *queue, unsigned long position)
{
	smp_store_release(&queue->tail, position); /* see pc_queue_reserve() */
}

#define pc_queue_for_each(sample, queue, end)                      \
	for (unsigned long at_ = (queue)->tail;                    \
	     at_ != (end) && ((sample) = pc_queue_at(queue, at_)); \
	     at_ += pc_queue_sample_size(queue, sample))

#endif /* KMOD_SAMPLING_QUEUE_H */
