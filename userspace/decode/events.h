/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns the decoders' findings into flow events, which go to the consumer in batches, and into
 * steps. This is where offsets in a struct code become link-time addresses, and excluded code is
 * left out.
 */
#ifndef DECODE_EVENTS_H
#define DECODE_EVENTS_H

#include "decode/code.h"
#include "decode/run_log.h"
#include "profile/totals.h"

/* Large enough to hide the cost of the call, and small enough to stay in the L1 cache. */
#define EVENT_BATCH_SIZE 64

struct event_queue {
	struct flow_consumer *consumer; /* NULL to discard the events */
	struct totals *totals; /* counts the instructions of excluded code */
	size_t len;
	struct flow_event events[EVENT_BATCH_SIZE];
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
	bool is_short; /* the instruction has two bytes, and not four */
};

/* Describes @range, @branch, or a @range that ends in @branch. Neither may be of excluded code. */
struct step events_make_step(const struct code_range *range, const struct code_branch *branch);

/* These two do nothing if @count is 0. With a @log, @count must be 1, and they add a step too. */
void events_add_range(struct event_queue *queue, struct run_log *log,
		      const struct code_range *range, u64 count);
void events_add_branch(struct event_queue *queue, struct run_log *log,
		       const struct code_branch *branch, u64 count);

/* Tells the consumer that sums for @nr_blocks basic blocks of @code follow. */
void events_reserve(struct event_queue *queue, const struct code *code, size_t nr_blocks);
/* Passes on the events that are still queued. */
void events_flush(struct event_queue *queue);

#endif /* DECODE_EVENTS_H */
