/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The call stack of one thread. It follows the thread's steps, counts each in its context, and
 * reports each change as a call event. Every return is checked against the stack. Where the two
 * disagree, the stack is forgotten and begins again with unknown callers.
 */
#ifndef CALLS_CALL_STACK_H
#define CALLS_CALL_STACK_H

#include "calls/context_tree.h"
#include "calls/effects.h"
#include "decode/run.h"

#define CALL_EVENT_BATCH_SIZE 64

/* What the stacks of all threads share. */
struct stack_context {
	struct effects effects;
	struct context_tree *tree; /* NULL unless contexts are kept */
	struct call_consumer *consumer; /* may be NULL */
	struct call_span span; /* only the steps within it are counted */
	u64 last_serial;
	size_t nr_events;
	struct call_event events[CALL_EVENT_BATCH_SIZE];
};

enum stack_state {
	STACK_ENDED,
	STACK_FOLLOWING,
	STACK_IN_MISSING_CODE,
	STACK_BEFORE_HANDLER,
	STACK_SWITCHED_IN,
};

/* A call or an interruption that has not returned. An interruption is a signal or an exception. */
struct stack_frame {
	u32 call; /* the place of the call, or where the interruption came */
	u32 return_place; /* or one of the values in call_stack.c */
	u32 context; /* of the callee */
	u16 label; /* the place that stands for the interruption; 0 for a call */
	u64 serial; /* tells this frame from earlier ones at its depth */
	const struct call_function *caller; /* NULL unless there is a consumer */
};

struct call_stack {
	struct call_thread thread;
	u64 time; /* on the axis of the events; it never goes back between a begin and an end */

	/* Private. */
	struct stack_context *shared;
	enum stack_state state;
	bool has_unknown_callers;
	struct stack_frame *frames;
	u32 depth;
	u32 capacity;
	u32 context; /* 0 if the frames' contexts must be looked up again */
	u32 base_context; /* at depth 0 */
	u64 base_serial;
	u32 counter; /* of the last step */
	u32 last_step;
	const struct call_function *function; /* NULL unless there is a consumer */
	GArray *saves; /* where longjmp() could lead */
	GArray *interruptions; /* one for each frame that has a label */
};

void stack_context_flush(struct stack_context *shared);

/* The caller fills in @stack->thread. */
void call_stack_init(struct call_stack *stack, struct stack_context *shared);
void call_stack_clear(struct call_stack *stack);
/* Must be called when the thread's names have changed, or the context tree has been emptied. */
void call_stack_forget_contexts(struct call_stack *stack);

/*
 * Follows @nr_steps steps. On an axis of nanoseconds, they take from @stack->time until @until.
 * Unless @is_counted, they change the stack but add to no context.
 */
void call_stack_follow(struct call_stack *stack, const u32 *steps, size_t nr_steps, u64 until,
		       bool is_counted);
/* Forgets the stack. The next step begins another. */
void call_stack_end(struct call_stack *stack);

/* The kernel has sent the thread to a signal handler. It will later resume after @interrupted. */
void call_stack_enter_signal(struct call_stack *stack, u8 signal,
			     const struct run_exit *interrupted);
/* If the innermost frame is a signal's, removes it, sets @interrupted, and returns true. */
bool call_stack_leave_signal(struct call_stack *stack, struct run_exit *interrupted);
/* The thread has taken the exception @interrupted, and its next step is in the kernel. */
void call_stack_enter_kernel(struct call_stack *stack, const struct run_exit *interrupted);
/*
 * Removes the kernel's frames, sets @interrupted to the exception that left user space, and returns
 * true. Returns false if that exception is not on the stack.
 */
bool call_stack_leave_kernel(struct call_stack *stack, struct run_exit *interrupted);
/* The thread's next step is in the kernel's context switch, where it also took its last. */
void call_stack_switch_in(struct call_stack *stack);
/* Reports that the thread was at the label @place from @stack->time until @until. */
void call_stack_pause(struct call_stack *stack, u32 place, u64 until);
void call_stack_kill(struct call_stack *stack, u8 signal);

#endif /* CALLS_CALL_STACK_H */
