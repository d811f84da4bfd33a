// SPDX-License-Identifier: GPL-2.0
#include "calls/call_stack.h"

/* With 8 MiB of stack, a thread cannot be half as deep. */
#define DEPTH_MAX (1 << 20)
/* Each return from missing code could be one from setjmp(). Only the latest are remembered. */
#define SAVES_MAX 4096
#define SAVES_SEARCHED 32

/* A signal handler returns to a trampoline, and an interruption's frame does not return at all. */
#define RETURNS_ANYWHERE UINT32_MAX
#define RETURNS_NOWHERE (UINT32_MAX - 1)

/* A call of setjmp(). It can return again for as long as the frame that made it lasts. */
struct save {
	u32 place;
	u32 depth;
	u64 serial;
};

struct interruption {
	struct run_exit exit;
	enum stack_state state;
	u32 step; /* the last one before the interruption */
	u32 depth; /* without its frame */
};

void stack_context_flush(struct stack_context *shared)
{
	if (shared->nr_events && !shared->consumer->err)
		shared->consumer->take(shared->consumer, shared->events, shared->nr_events);
	shared->nr_events = 0;
}

void call_stack_init(struct call_stack *stack, struct stack_context *shared)
{
	*stack = (struct call_stack){
		.shared = shared,
		.saves = g_array_new(false, false, sizeof(struct save)),
		.interruptions = g_array_new(false, false, sizeof(struct interruption)),
	};
}

void call_stack_clear(struct call_stack *stack)
{
	g_array_unref(stack->interruptions);
	g_array_unref(stack->saves);
	g_free(stack->frames);
}

static struct places *places_of(const struct call_stack *stack)
{
	return stack->shared->effects.places;
}

static const struct call_function *function_at(const struct call_stack *stack, u32 place)
{
	return stack->shared->consumer ? places_function(places_of(stack), place) : NULL;
}

/* Makes @to the thread's function. Returns the event for the caller to add to, or NULL. */
static struct call_event *report(struct call_stack *stack, enum call_event_kind kind,
				 const struct call_function *to)
{
	struct stack_context *shared = stack->shared;
	struct call_event *event;

	if (!shared->consumer)
		return NULL;
	if (shared->nr_events == CALL_EVENT_BATCH_SIZE)
		stack_context_flush(shared);
	event = &shared->events[shared->nr_events++];
	*event = (struct call_event){
		kind, stack->depth, stack->time, &stack->thread, stack->function, to, {}
	};
	stack->function = to;
	return event;
}

static struct stack_frame *top(const struct call_stack *stack)
{
	return &stack->frames[stack->depth - 1];
}

/* An interruption's frame stands for two callers: the interrupted code, and the label. */
static u32 context_of_frame(const struct call_stack *stack, u32 caller,
			    const struct stack_frame *frame)
{
	struct context_tree *tree = stack->shared->tree;

	if (!tree || frame->return_place == RETURNS_ANYWHERE)
		return caller;
	caller = context_tree_callee(tree, caller, frame->call);
	return frame->label ? context_tree_callee(tree, caller, frame->label) : caller;
}

static void find_contexts(struct call_stack *stack)
{
	struct context_tree *tree = stack->shared->tree;

	if (!tree || stack->context)
		return;
	stack->context = context_tree_thread(tree, &stack->thread);
	if (stack->has_unknown_callers)
		stack->context = context_tree_callee(tree, stack->context, PLACE_UNKNOWN_CALLERS);
	stack->base_context = stack->context;
	for (u32 i = 0; i < stack->depth; i++)
		stack->frames[i].context = stack->context =
			context_of_frame(stack, stack->context, &stack->frames[i]);
}

void call_stack_forget_contexts(struct call_stack *stack)
{
	stack->context = 0;
	stack->counter = 0;
}

void call_stack_end(struct call_stack *stack)
{
	if (stack->state == STACK_ENDED)
		return;
	stack->depth = 0;
	report(stack, CALL_END, NULL);
	stack->state = STACK_ENDED;
	g_array_set_size(stack->saves, 0);
	g_array_set_size(stack->interruptions, 0);
}

static void arrive(struct call_stack *stack, u32 place)
{
	stack->state = place == PLACE_MISSING_CODE ? STACK_IN_MISSING_CODE : STACK_FOLLOWING;
}

/* Begins a new stack at @place. */
static void begin(struct call_stack *stack, u32 place)
{
	call_stack_end(stack);
	stack->has_unknown_callers = !places_starts_stack(places_of(stack), place,
							  stack->thread.tid == stack->thread.pid);
	stack->function = stack->has_unknown_callers ? function_at(stack, PLACE_UNKNOWN_CALLERS) :
						       NULL;
	report(stack, CALL_BEGIN, function_at(stack, place));
	stack->base_serial = ++stack->shared->last_serial;
	stack->context = 0;
	find_contexts(stack);
	arrive(stack, place);
}

/* Returns the new frame, whose context the caller sets. */
static __always_inline struct stack_frame *push(struct call_stack *stack, u32 call,
						u32 return_place)
{
	if (unlikely(stack->depth == stack->capacity)) {
		stack->capacity = 2 * stack->capacity + 16;
		stack->frames = g_renew(struct stack_frame, stack->frames, stack->capacity);
	}
	stack->frames[stack->depth++] = (struct stack_frame){
		.call = call,
		.return_place = return_place,
		.serial = ++stack->shared->last_serial,
		.caller = stack->function,
	};
	return top(stack);
}

static void enter(struct call_stack *stack, u32 call, u32 return_place, u32 target)
{
	struct stack_frame *frame;

	if (stack->depth >= DEPTH_MAX) {
		begin(stack, target);
		return;
	}
	frame = push(stack, call, return_place);
	frame->context = stack->context = context_of_frame(stack, stack->context, frame);
	report(stack, CALL_ENTER, function_at(stack, target));
	arrive(stack, target);
}

/* Removes the frames above @depth. The caller removes their entries in @stack->interruptions. */
static __always_inline void leave(struct call_stack *stack, u32 depth, enum call_event_kind kind)
{
	stack->depth = depth;
	stack->context = depth ? top(stack)->context : stack->base_context;
	report(stack, kind, stack->frames[depth].caller);
}

static u64 serial_at(const struct call_stack *stack, u32 depth)
{
	return depth ? stack->frames[depth - 1].serial : stack->base_serial;
}

static bool is_live(const struct call_stack *stack, const struct save *save)
{
	return save->depth <= stack->depth && save->serial == serial_at(stack, save->depth);
}

/* Notes that the function at @depth may be resumed at @place by longjmp(). */
static void save(struct call_stack *stack, u32 depth, u32 place)
{
	struct save new = { place, depth, serial_at(stack, depth) };
	struct save *saves = (struct save *)stack->saves->data;
	guint len = stack->saves->len;

	while (len && !is_live(stack, &saves[len - 1]))
		len--;
	g_array_set_size(stack->saves, len);
	for (guint i = len; i && len - i < SAVES_SEARCHED && saves[i - 1].serial == new.serial; i--)
		if (saves[i - 1].place == place)
			return;
	if (len == SAVES_MAX)
		g_array_remove_range(stack->saves, 0, SAVES_MAX / 2);
	g_array_append_val(stack->saves, new);
}

/* Returns the depth of the innermost function that can be resumed at @place, or -1. */
static s64 find_resumed(const struct call_stack *stack, u32 place)
{
	for (guint i = stack->saves->len; i--;) {
		const struct save *save = &g_array_index(stack->saves, struct save, i);

		if (save->place == place && is_live(stack, save))
			return save->depth;
	}
	for (u32 depth = stack->depth; depth--;)
		if (places_is_landing_pad(places_of(stack), place, stack->frames[depth].call))
			return depth;
	return -1;
}

static void jump_to(struct call_stack *stack, u32 place)
{
	const struct call_function *function = function_at(stack, place);

	if (function != stack->function)
		report(stack, CALL_TAIL, function);
	arrive(stack, place);
}

/* Follows longjmp() or an exception to @place. Returns false if neither can lead there. */
static bool unwind(struct call_stack *stack, u32 place)
{
	s64 depth = find_resumed(stack, place);

	if (depth < 0)
		return false;
	for (u32 i = depth; i < stack->depth; i++)
		if (stack->frames[i].label)
			g_array_set_size(stack->interruptions, stack->interruptions->len - 1);
	if (depth < stack->depth)
		leave(stack, depth, CALL_UNWIND);
	jump_to(stack, place);
	return true;
}

/* Follows a return to @place. Returns false if the stack does not expect one. */
static bool try_return(struct call_stack *stack, u32 place)
{
	u32 depth = stack->depth;

	/* Missing code may have jumped to a function, and not called it. */
	if (depth > 1 && place != PLACE_MISSING_CODE &&
	    top(stack)->return_place == PLACE_MISSING_CODE)
		depth--;
	if (!depth || (stack->frames[depth - 1].return_place != place &&
		       stack->frames[depth - 1].return_place != RETURNS_ANYWHERE))
		return false;
	while (stack->depth >= depth)
		leave(stack, stack->depth - 1, CALL_RETURN);
	arrive(stack, place);
	return true;
}

static void return_to_unknown_caller(struct call_stack *stack, u32 place)
{
	stack->base_serial = ++stack->shared->last_serial;
	report(stack, CALL_RETURN, function_at(stack, place));
	arrive(stack, place);
}

static void return_to(struct call_stack *stack, u32 place)
{
	if (try_return(stack, place) || unwind(stack, place))
		return;
	if (!stack->depth && stack->has_unknown_callers)
		return_to_unknown_caller(stack, place);
	else
		begin(stack, place);
}

/* Returns the innermost interruption if it is an exception, and otherwise NULL. */
static const struct interruption *current_exception(const struct call_stack *stack)
{
	const GArray *all = stack->interruptions;
	const struct interruption *last =
		all->len ? &g_array_index(all, struct interruption, all->len - 1) : NULL;

	return last && stack->frames[last->depth].label < PLACE_SIGNAL ? last : NULL;
}

static bool is_from_kernel(const struct interruption *exception)
{
	return exception->exit.end_address >= BIT(63);
}

/* Removes the innermost interruption and the frames above it. Returns where it had come. */
static struct run_exit leave_interruption(struct call_stack *stack, enum call_event_kind kind)
{
	GArray *all = stack->interruptions;
	struct interruption last = g_array_index(all, struct interruption, all->len - 1);

	g_array_set_size(all, all->len - 1);
	while (stack->depth > last.depth + 1)
		leave(stack, stack->depth - 1, CALL_RETURN);
	stack->last_step = last.step;
	stack->state = last.state;
	leave(stack, last.depth, kind);
	return last.exit;
}

/*
 * The kernel may return to a fixup, and not to the interrupted instruction, so @place is not
 * checked. A return to user space also ends the run, and call_stack_leave_kernel() handles that.
 */
static void return_from_exception(struct call_stack *stack, u32 place)
{
	const struct interruption *exception = current_exception(stack);

	if (exception && is_from_kernel(exception)) {
		leave_interruption(stack, CALL_RETURN);
		jump_to(stack, place);
	} else if (place != PLACE_MISSING_CODE) {
		return_to(stack, place);
	}
}

/* Returns a place in the function that the thread's last step led to. */
static u32 place_after_last_step(const struct call_stack *stack)
{
	const struct step *step =
		steps_at(stack->shared->effects.steps, step_index(stack->last_step));

	if (!step)
		return PLACE_MISSING_CODE;
	if (step->kind == FLOW_RANGE)
		return places_add(places_of(stack), step->binary, step->last);
	return places_add(places_of(stack), step->target, step->target_address);
}

/* The trace does not say what kind of branch has led from missing code to @place. */
static void leave_missing_code(struct call_stack *stack, u32 place)
{
	const struct interruption *exception = current_exception(stack);
	struct places *places = places_of(stack);

	/* With KPTI, a handler begins in a nameless trampoline. */
	if (exception && stack->depth == exception->depth + 2) {
		jump_to(stack, place);
	} else if (stack->depth && top(stack)->return_place == place) {
		try_return(stack, place);
		save(stack, stack->depth, place);
	} else if (places_starts_stack(places, place, true)) {
		begin(stack, place);
	} else if (places_starts_function(places, place)) {
		enter(stack, PLACE_MISSING_CODE, PLACE_MISSING_CODE, place);
	} else {
		return_to(stack, place);
	}
}

/* For a stack that is not STACK_FOLLOWING, and whose next step is @number. */
static void prepare_for(struct call_stack *stack, u32 number)
{
	const struct step *step = steps_at(stack->shared->effects.steps, step_index(number));
	u32 place = step ? places_add(places_of(stack), step->binary, step->first) :
			   PLACE_MISSING_CODE;

	if (stack->state == STACK_SWITCHED_IN &&
	    places_share_function(places_of(stack), place_after_last_step(stack), place))
		arrive(stack, place);
	else if (stack->state == STACK_ENDED || stack->state == STACK_SWITCHED_IN)
		begin(stack, place);
	else if (stack->state == STACK_BEFORE_HANDLER)
		enter(stack, PLACE_MISSING_CODE, RETURNS_ANYWHERE, place);
	else if (step)
		leave_missing_code(stack, place);
}

static void act(struct call_stack *stack, unsigned int action, const struct effect *effect)
{
	if (action & ACTION_F_SAVES && stack->depth)
		save(stack, stack->depth - 1, top(stack)->return_place);
	switch (action & ~ACTION_F_SAVES) {
	case ACTION_CALL:
		enter(stack, effect->branch, effect->after_branch, effect->target);
		break;
	case ACTION_RETURN:
		return_to(stack, effect->target);
		break;
	case ACTION_LONG_JUMP:
		if (effect->target != PLACE_MISSING_CODE) {
			if (!unwind(stack, effect->target))
				begin(stack, effect->target);
			break;
		}
		__attribute__((fallthrough));
	case ACTION_TAIL_CALL:
	case ACTION_MISSING_CODE:
		jump_to(stack, effect->target);
		break;
	case ACTION_EXCEPTION_RETURN:
		return_from_exception(stack, effect->target);
		break;
	case ACTION_GAP:
		call_stack_end(stack);
		break;
	default:
		break;
	}
}

/* The usual call and return, for a stack with contexts and no consumer. Returns false otherwise. */
static __always_inline bool act_quickly(struct call_stack *stack, unsigned int action,
					const struct effect *effect, u32 counter)
{
	struct context_tree *tree = stack->shared->tree;

	if (effect->target == PLACE_MISSING_CODE)
		return false;
	if (action == ACTION_CALL && stack->depth < DEPTH_MAX) {
		u32 *callee = &tree->counters[counter].callee;

		*callee = *callee ?: context_tree_callee(tree, stack->context, effect->branch);
		push(stack, effect->branch, effect->after_branch)->context = stack->context =
			*callee;
		return true;
	}
	if (action != ACTION_RETURN || !stack->depth || top(stack)->return_place != effect->target)
		return false;
	stack->context = --stack->depth ? top(stack)->context : stack->base_context;
	return true;
}

/* Counts steps until one leaves the stack in another state. Returns the next step. */
static const u32 *follow_untimed(struct call_stack *stack, const u32 *at, const u32 *end)
{
	const struct effects *effects = &stack->shared->effects;
	struct context_tree *tree = stack->shared->tree;
	u32 counter = stack->counter;

	while (at < end) {
		u32 step = *at++;
		unsigned int action = effects->briefs[step_index(step)].action;
		const struct effect *effect = &effects->details[step_index(step)];

		counter = context_tree_next(tree, counter, stack->context, step);
		tree->counters[counter].count++;
		/* Counters were added in the order in which they first ran, which often repeats. */
		__builtin_prefetch(&tree->counters[counter + 4]);
		if (!action || act_quickly(stack, action, effect, counter))
			continue;
		act(stack, action, effect);
		if (stack->state != STACK_FOLLOWING)
			break;
	}
	stack->counter = counter;
	return at;
}

/* Spreads time over steps in proportion to their instructions. */
struct pace {
	u64 start;
	u64 instructions; /* since @start */
	double per_instruction;
};

static inline u64 pace_time(const struct pace *pace)
{
	return pace->start + (u64)((double)(s64)pace->instructions * pace->per_instruction);
}

static const u32 *follow_timed(struct call_stack *stack, const u32 *at, const u32 *end,
			       struct pace *pace, struct context_tree *tree)
{
	const struct effects *effects = &stack->shared->effects;
	const struct call_span *span = &stack->shared->span;

	while (at < end) {
		u32 step = *at++;
		struct brief_effect brief = effects->briefs[step_index(step)];

		if (tree && pace_time(pace) - span->from < span->until - span->from) {
			stack->counter =
				context_tree_next(tree, stack->counter, stack->context, step);
			tree->counters[stack->counter].count++;
		}
		pace->instructions += brief.instructions;
		if (!brief.action)
			continue;
		stack->time = pace_time(pace);
		act(stack, brief.action, &effects->details[step_index(step)]);
		if (stack->state != STACK_FOLLOWING)
			break;
	}
	stack->time = pace_time(pace);
	return at;
}

static struct pace make_pace(const struct call_stack *stack, const u32 *steps, size_t nr_steps,
			     u64 until)
{
	struct pace pace = { .start = stack->time, .per_instruction = 1 };
	u64 instructions = 0;

	if (stack->shared->span.axis == AXIS_INSTRUCTIONS)
		return pace;
	for (size_t i = 0; i < nr_steps; i++)
		instructions += stack->shared->effects.briefs[step_index(steps[i])].instructions;
	pace.per_instruction = (double)(until - stack->time) / (double)(instructions ?: 1);
	return pace;
}

void call_stack_follow(struct call_stack *stack, const u32 *steps, size_t nr_steps, u64 until,
		       bool is_counted)
{
	const struct stack_context *shared = stack->shared;
	bool is_timed = shared->consumer || !is_counted || shared->span.from ||
			shared->span.until != UINT64_MAX;
	const u32 *at = steps, *end = steps + nr_steps;
	struct pace pace = {};

	until = MAX(until, stack->time);
	if (is_timed)
		pace = make_pace(stack, steps, nr_steps, until);
	find_contexts(stack);
	while (at < end) {
		if (stack->state != STACK_FOLLOWING && *at != STEP_GAP)
			prepare_for(stack, *at);
		if (stack->state != STACK_FOLLOWING && *at++ == STEP_GAP)
			call_stack_end(stack);
		if (stack->state != STACK_FOLLOWING)
			continue;
		at = is_timed ?
			     follow_timed(stack, at, end, &pace, is_counted ? shared->tree : NULL) :
			     follow_untimed(stack, at, end);
	}
	if (nr_steps)
		stack->last_step = end[-1];
	if (shared->span.axis == AXIS_NANOSECONDS)
		stack->time = MAX(until, stack->time);
}

/* Returns the event that reports the new frame, or NULL. */
static struct call_event *enter_interruption(struct call_stack *stack, u32 label,
					     enum call_event_kind kind,
					     const struct run_exit *interrupted)
{
	struct interruption interruption = { *interrupted, stack->state, stack->last_step,
					     stack->depth };
	bool knows_place = stack->state == STACK_FOLLOWING || stack->state == STACK_SWITCHED_IN;
	struct stack_frame *frame;

	find_contexts(stack);
	g_array_append_val(stack->interruptions, interruption);
	frame = push(stack, knows_place ? place_after_last_step(stack) : PLACE_MISSING_CODE,
		     RETURNS_NOWHERE);
	frame->label = label;
	frame->context = stack->context = context_of_frame(stack, stack->context, frame);
	stack->state = STACK_BEFORE_HANDLER;
	return report(stack, kind, function_at(stack, label));
}

void call_stack_enter_signal(struct call_stack *stack, u8 signal,
			     const struct run_exit *interrupted)
{
	struct run_exit exit = *interrupted;
	struct call_event *event;

	if (stack->state == STACK_ENDED || stack->depth >= DEPTH_MAX) {
		begin(stack, PLACE_MISSING_CODE);
		exit.end = RUN_CUT_OFF;
	}
	event = enter_interruption(stack, PLACE_SIGNAL + signal, CALL_SIGNAL, &exit);
	if (event)
		event->signal = signal_name(signal);
}

bool call_stack_leave_signal(struct call_stack *stack, struct run_exit *interrupted)
{
	find_contexts(stack);
	/* The return of a handler in missing code is not seen. */
	if (stack->state == STACK_IN_MISSING_CODE && stack->depth &&
	    top(stack)->return_place == RETURNS_ANYWHERE)
		leave(stack, stack->depth - 1, CALL_RETURN);
	if (!stack->depth || top(stack)->label < PLACE_SIGNAL)
		return false;
	*interrupted = leave_interruption(stack, CALL_SIGNAL_RETURN);
	return true;
}

void call_stack_enter_kernel(struct call_stack *stack, const struct run_exit *interrupted)
{
	u32 label = interrupted->end == RUN_SYSTEM_CALL ? PLACE_SYSTEM_CALL :
		    interrupted->end == RUN_INTERRUPTED ? PLACE_INTERRUPT :
							  PLACE_FAULT;

	if (stack->depth >= DEPTH_MAX)
		call_stack_end(stack);
	if (stack->state != STACK_ENDED)
		enter_interruption(stack, label, CALL_ENTER, interrupted);
}

bool call_stack_leave_kernel(struct call_stack *stack, struct run_exit *interrupted)
{
	const struct interruption *exception = current_exception(stack);

	if (!exception || is_from_kernel(exception))
		return false;
	find_contexts(stack);
	*interrupted = leave_interruption(stack, CALL_RETURN);
	return true;
}

void call_stack_switch_in(struct call_stack *stack)
{
	if (stack->state == STACK_FOLLOWING)
		stack->state = STACK_SWITCHED_IN;
}

void call_stack_pause(struct call_stack *stack, u32 place, u64 until)
{
	const struct call_function *function = stack->function;
	u64 since = stack->time;
	struct call_event *event;

	if (until <= since)
		return;
	stack->time = until;
	event = stack->state == STACK_ENDED ? NULL :
					      report(stack, CALL_PAUSE, function_at(stack, place));
	if (event)
		event->since = since;
	stack->function = function;
}

void call_stack_kill(struct call_stack *stack, u8 signal)
{
	struct call_event *event = report(stack, CALL_KILLED, stack->function);

	if (event)
		event->signal = signal_name(signal);
	call_stack_end(stack);
}
