// SPDX-License-Identifier: GPL-2.0
#include "calls/follower.h"

#include "calls/threads.h"

struct follower {
	const struct call_options *options;
	const struct exclusions *exclusions;
	struct steps *steps;
	struct context_tree tree;
	struct stack_context shared;
	struct trace_clock clock;
	struct threads *threads;
	struct run_order *order;
	struct sources *sources;

	bool has_axis;
	bool has_begun; /* the span is known */
	bool skips_runs; /* of the current capture */
	u64 nr_skipped_captures;
	bool tree_was_full;

	/* The last window, if another can continue it. */
	bool is_whole;
	u64 instance;
	u32 number;
	u64 until;
};

static u64 on_axis(const struct axis_value *value, enum call_axis axis, u64 origin, u64 otherwise)
{
	if (!value->option)
		return otherwise;
	if (axis == AXIS_INSTRUCTIONS)
		return value->instructions;
	return add_saturating(value->nanoseconds, value->is_relative ? origin : 0);
}

/* @origin is the time at which the trace starts. */
static void begin_span(struct follower *follower, u64 origin)
{
	const struct call_options *options = follower->options;
	struct call_span *span = &follower->shared.span;

	span->from = on_axis(&options->from, span->axis, origin, 0);
	span->until = MAX(span->from, on_axis(&options->until, span->axis, origin, UINT64_MAX));
	span->min_duration = on_axis(&options->min_duration, span->axis, 0, 0);
	follower->has_begun = true;
	if (options->consumer)
		options->consumer->begin(options->consumer, span);
}

static int consumer_error(const struct follower *follower)
{
	return follower->options->consumer ? follower->options->consumer->err : 0;
}

static int take_run(void *context, const struct run *run, bool is_next)
{
	struct follower *follower = context;

	if (follower->skips_runs)
		return 0;
	if (!follower->has_begun)
		begin_span(follower, follower->shared.span.axis == AXIS_NANOSECONDS ?
					     trace_clock_time(&follower->clock, run->earliest) :
					     0);
	threads_take_run(follower->threads, run, is_next);
	return consumer_error(follower);
}

struct follower *follower_new(const struct call_options *options, enum decoder decoder,
			      struct images *images, const struct exclusions *exclusions)
{
	const struct decode_context model = { NULL, decoder, images, .exclusions = exclusions };
	struct follower *follower = g_new0(struct follower, 1);

	follower->options = options;
	follower->exclusions = exclusions;
	follower->steps = steps_new();
	context_tree_init(&follower->tree);
	follower->shared.effects = (struct effects){
		.steps = follower->steps,
		.places = places_new(images),
		.tells_functions_apart = options->consumer,
	};
	follower->shared.tree = options->keeps_contexts ? &follower->tree : NULL;
	follower->shared.consumer = options->consumer;
	follower->shared.span.axis = AXIS_INSTRUCTIONS;
	follower->threads = threads_new(&follower->shared, &follower->clock, options->tids);
	follower->order = run_order_new(take_run, follower);
	follower->sources = sources_new(&model, follower->steps, follower->order);
	return follower;
}

static void follower_free(struct follower *follower)
{
	sources_free(follower->sources);
	run_order_free(follower->order);
	threads_free(follower->threads);
	places_free(follower->shared.effects.places);
	effects_clear(&follower->shared.effects);
	context_tree_clear(&follower->tree);
	steps_free(follower->steps);
	g_free(follower);
}

static void end_threads(struct follower *follower)
{
	/* A process may have been killed before any of its trace was kept. */
	if (!follower->has_begun && follower->has_axis)
		begin_span(follower, 0);
	threads_end_all(follower->threads);
	stack_context_flush(&follower->shared);
}

int follower_close(struct follower *follower)
{
	int err;
	u64 nr_doubts = run_order_nr_doubts(follower->order);

	end_threads(follower);
	if (nr_doubts)
		pr_warn("the order in which a thread used the CPUs was unclear %" PRIu64
			" times, so some callers are [unknown]; to avoid that, record with timestamps",
			nr_doubts);
	if (follower->tree_was_full)
		pr_warn("there are too many calling contexts, so the callers of the later ones are [unknown]");
	if (follower->nr_skipped_captures)
		pr_warn("left out the calls of %" PRIu64
			" windows or files that have no timestamps, unlike the first",
			follower->nr_skipped_captures);
	err = consumer_error(follower);
	follower_free(follower);
	return err;
}

/* Contexts need no times, unless the user has chosen a span. */
static bool needs_axis(const struct call_options *options)
{
	return options->consumer || options->from.option || options->until.option;
}

static int choose_axis(struct follower *follower, const struct capture *capture)
{
	const struct call_options *options = follower->options;
	const struct axis_value *values[] = { &options->from, &options->until,
					      &options->min_duration };
	bool has_time = follower->clock.has_time && needs_axis(options);

	for (size_t i = 0; !has_time && i < ARRAY_SIZE(values); i++)
		if (values[i]->option && !values[i]->can_be_instructions)
			return fail(
				EINVAL,
				"%s: %s takes a whole number of instructions here, because the trace has no times; for those, use 'record --timestamps'",
				capture->path, values[i]->option);
	follower->shared.span.axis = has_time ? AXIS_NANOSECONDS : AXIS_INSTRUCTIONS;
	follower->has_axis = true;
	return 0;
}

static bool continues_last_window(struct follower *follower, const struct capture *capture)
{
	const struct window *window = capture->window;
	const u64 *lost = capture->totals.lost;
	bool continues = window && follower->is_whole && window->instance == follower->instance &&
			 window->number == follower->number + 1 && window->from <= follower->until;

	/* These losses mean that the end of the window is missing. */
	follower->is_whole = window && !lost[LOSS_RING_DROPS] && !lost[LOSS_UNRECORDED_MAPS] &&
			     !lost[LOSS_DAMAGED_WINDOWS] && !lost[LOSS_TRUNCATED] &&
			     !lost[LOSS_THINNED_WINDOWS];
	if (window) {
		follower->instance = window->instance;
		follower->number = window->number;
		follower->until = window->until;
	}
	return continues;
}

static void begin_window(struct follower *follower, const struct capture *capture)
{
	const GArray *events = capture->window->events;

	threads_begin_window(follower->threads, capture, follower->exclusions);
	for (guint i = 0; i < events->len; i++) {
		const struct thread_event_entry *event =
			&g_array_index(events, struct thread_event_entry, i);

		if (event->kind == PROFCOLLECT_THREAD_KILLED)
			run_order_add_kill(follower->order, event);
	}
}

int follower_decode(struct follower *follower, const struct capture *capture,
		    const struct capture_counts *counts)
{
	bool continues = continues_last_window(follower, capture);
	int err;

	if (!continues)
		end_threads(follower);
	trace_clock_calibrate(&follower->clock, capture, continues);
	if (!follower->has_axis && capture->nr_streams) {
		err = choose_axis(follower, capture);
		if (err)
			return err;
	}
	follower->skips_runs = follower->shared.span.axis == AXIS_NANOSECONDS &&
			       !follower->clock.has_time;
	follower->nr_skipped_captures += follower->skips_runs && capture->nr_streams;
	if (capture->window && !follower->skips_runs)
		begin_window(follower, capture);

	err = sources_decode(follower->sources, capture, continues, follower->clock.has_timestamps,
			     counts);
	follower->is_whole &= !err;
	stack_context_flush(&follower->shared);
	return err ?: consumer_error(follower);
}

struct stacks *follower_take_contexts(struct follower *follower, double factor)
{
	follower->tree_was_full |= follower->tree.was_full;
	threads_forget_contexts(follower->threads);
	return context_tree_take(&follower->tree, follower->steps, follower->shared.effects.places,
				 factor);
}
