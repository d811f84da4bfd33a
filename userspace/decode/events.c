// SPDX-License-Identifier: GPL-2.0
#include "decode/events.h"

int events_flush(struct event_queue *queue)
{
	if (queue->len && !queue->err)
		queue->err = queue->consumer->take(queue->consumer, queue->events, queue->len);
	queue->len = 0;
	return queue->err;
}

static struct flow_event *next_event(struct event_queue *queue)
{
	if (queue->len == EVENT_BATCH_SIZE)
		events_flush(queue);
	return &queue->events[queue->len++];
}

static bool is_ordered(const struct event_queue *queue, const struct event_sequence *sequence)
{
	return sequence && queue->consumer->ordered;
}

static void add_marker(struct event_queue *queue, const struct event_sequence *sequence,
		       enum flow_kind kind)
{
	*next_event(queue) = (struct flow_event){
		.kind = kind,
		.counts_as = COUNT_NOTHING,
		.count = 1,
		.origin = sequence->now,
	};
}

/* Reporting a gap only when something follows it turns a series of losses into one event. */
static void add_pending_gap(struct event_queue *queue, struct event_sequence *sequence)
{
	if (sequence->gap)
		add_marker(queue, sequence, FLOW_GAP);
	sequence->gap = false;
}

void events_add_exception(struct event_queue *queue, struct event_sequence *sequence)
{
	if (!is_ordered(queue, sequence))
		return;
	add_pending_gap(queue, sequence);
	add_marker(queue, sequence, FLOW_EXCEPTION);
}

void events_add_range(struct event_queue *queue, struct event_sequence *sequence,
		      const struct code_range *range, u64 count)
{
	const struct code *code = range->code;
	struct flow_origin origin = {};

	if (!count)
		return;
	if (is_ordered(queue, sequence)) {
		origin = sequence->last_range = sequence->now;
		if (code->excluded)
			sequence->gap = true;
		else
			add_pending_gap(queue, sequence);
	}
	if (code->excluded) {
		queue->totals->value[TOTAL_EXCLUDED_INSTRUCTIONS] += range->instructions * count;
		return;
	}
	*next_event(queue) = (struct flow_event){
		.kind = FLOW_RANGE,
		.counts_as = range->ending,
		.binary = code->binary,
		.from = code->address + range->first,
		.to = code->address + range->last,
		.instructions = range->instructions,
		.count = count,
		.origin = origin,
	};
}

void events_add_branch(struct event_queue *queue, struct event_sequence *sequence,
		       const struct code_branch *branch, u64 count)
{
	const struct code *code = branch->code, *target = branch->target;
	/* A branch within one binary is kept or excluded together with the code that it leaves. */
	bool keeps_target = target && !(target->binary == code->binary ? code : target)->excluded;
	struct flow_origin origin = {};

	if (!count || (code->excluded && !keeps_target))
		return;
	if (is_ordered(queue, sequence)) {
		origin = sequence->last_range;
		/* The excluded instructions ran before the branch that leaves them. */
		if (code->excluded)
			add_pending_gap(queue, sequence);
	}
	*next_event(queue) = (struct flow_event){
		.kind = branch->kind,
		.counts_as = branch->counts_as,
		.binary = code->excluded ? NULL : code->binary,
		.target = keeps_target ? target->binary : NULL,
		.from = code->excluded ? 0 : code->address + branch->from,
		.to = keeps_target ? target->address + branch->to : 0,
		.count = count,
		.origin = origin,
	};
}

void events_reserve(struct event_queue *queue, const struct code *code, size_t nr_blocks)
{
	if (!code->excluded && queue->consumer->reserve)
		queue->consumer->reserve(queue->consumer, code->binary, nr_blocks);
}
