/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns the decoders' findings into flow events, and passes them to the consumer in batches. This
 * is where offsets in a struct code become link-time addresses, and excluded code is left out.
 */
#ifndef DECODE_EVENTS_H
#define DECODE_EVENTS_H

#include "decode/code.h"
#include "profile/flow.h"
#include "profile/totals.h"

/* Large enough to hide the cost of the call, and small enough to stay in the L1 cache. */
#define EVENT_BATCH_SIZE 64

struct event_queue {
	struct flow_consumer *consumer;
	struct totals *totals; /* counts the instructions of excluded code */
	int err; /* the consumer's first error, after which it gets no more events */
	size_t len;
	struct flow_event events[EVENT_BATCH_SIZE];
};

/* One trace unit's position among the ordered events. Functions take NULL for a sum. */
struct event_sequence {
	struct flow_origin now;
	struct flow_origin last_range; /* a branch belongs to the range that it ends */
	bool gap; /* a FLOW_GAP must precede the next range or exception */
};

/* Offsets are in @code. The range runs from instruction @first to instruction @last. */
struct code_range {
	const struct code *code;
	enum count_kind ending;
	u64 first;
	u64 last;
	u64 instructions;
};

/* @from is an offset in @code, and @to is an offset in @target. */
struct code_branch {
	const struct code *code;
	u64 from;
	const struct code *target; /* NULL if unknown; always @code for COUNT_DIRECT */
	u64 to; /* for COUNT_DIRECT, it may lie outside @code */
	enum flow_kind kind;
	enum count_kind counts_as;
};

/* These two do nothing if @count is 0. */
void events_add_range(struct event_queue *queue, struct event_sequence *sequence,
		      const struct code_range *range, u64 count);
void events_add_branch(struct event_queue *queue, struct event_sequence *sequence,
		       const struct code_branch *branch, u64 count);
void events_add_exception(struct event_queue *queue, struct event_sequence *sequence);

/* Tells the consumer that sums for @nr_blocks basic blocks of @code follow. */
void events_reserve(struct event_queue *queue, const struct code *code, size_t nr_blocks);
/* Passes on the events that are still queued. Returns the consumer's first error. */
int events_flush(struct event_queue *queue);

#endif /* DECODE_EVENTS_H */
