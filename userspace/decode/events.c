// SPDX-License-Identifier: GPL-2.0
#include "decode/events.h"

void events_flush(struct event_queue *queue)
{
	if (queue->len && queue->consumer)
		queue->consumer->take(queue->consumer, queue->events, queue->len);
	queue->len = 0;
}

static struct flow_event *next_event(struct event_queue *queue)
{
	if (queue->len == EVENT_BATCH_SIZE)
		events_flush(queue);
	return &queue->events[queue->len++];
}

/* A branch within one binary is kept or excluded together with the code that it leaves. */
static bool keeps_target(const struct code_branch *branch)
{
	const struct code *code = branch->code, *target = branch->target;

	return target && !(target->binary == code->binary ? code : target)->excluded;
}

struct step events_make_step(const struct code_range *range, const struct code_branch *branch)
{
	const struct code *code = range ? range->code : branch->code;
	struct step step = {
		.binary = code->binary,
		.first = code->address + (range ? range->first : branch->from),
		.last = code->address + (range ? range->last : branch->from),
		.instructions = range ? range->instructions : 0,
		.counts_as = range ? range->ending : branch->counts_as,
	};

	if (!branch)
		return step;
	step.kind = branch->kind;
	step.branch_size = branch->is_short ? 2 : A64_SIZE;
	if (keeps_target(branch)) {
		step.target = branch->target->binary;
		step.target_address = branch->target->address + branch->to;
	}
	return step;
}

static void log_step(struct run_log *log, const struct code *code, const struct code_range *range,
		     const struct code_branch *branch)
{
	struct step step = events_make_step(range, branch);

	run_log_add(log, code->excluded ? NULL : &step);
}

void events_add_range(struct event_queue *queue, struct run_log *log,
		      const struct code_range *range, u64 count)
{
	const struct code *code = range->code;

	if (!count)
		return;
	if (log)
		log_step(log, code, range, NULL);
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
	};
}

void events_add_branch(struct event_queue *queue, struct run_log *log,
		       const struct code_branch *branch, u64 count)
{
	const struct code *code = branch->code;
	const struct code *target = keeps_target(branch) ? branch->target : NULL;

	if (!count || (code->excluded && !target))
		return;
	if (log)
		log_step(log, code, NULL, branch);
	*next_event(queue) = (struct flow_event){
		.kind = branch->kind,
		.counts_as = branch->counts_as,
		.binary = code->excluded ? NULL : code->binary,
		.target = target ? target->binary : NULL,
		.from = code->excluded ? 0 : code->address + branch->from,
		.to = target ? target->address + branch->to : 0,
		.count = count,
	};
}

void events_reserve(struct event_queue *queue, const struct code *code, size_t nr_blocks)
{
	if (!code->excluded && queue->consumer && queue->consumer->reserve)
		queue->consumer->reserve(queue->consumer, code->binary, nr_blocks);
}
