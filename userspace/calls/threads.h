/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Joins the runs of each thread, and gives them to the thread's call stack. This is where the time
 * between two runs is accounted for, and where signals are recognised.
 */
#ifndef CALLS_THREADS_H
#define CALLS_THREADS_H

#include "calls/call_stack.h"
#include "calls/clock.h"
#include "decode/options.h"

struct threads;

/* The arguments must outlive the result. @tids is as in struct call_options. */
struct threads *threads_new(struct stack_context *shared, const struct trace_clock *clock,
			    const GArray *tids);
void threads_free(struct threads *threads);

/* Takes the signals and context switches of a window. Call this before giving its runs. */
void threads_begin_window(struct threads *threads, const struct capture *capture,
			  const struct exclusions *exclusions);
/* Follows @run. See run_fn for @is_next. */
void threads_take_run(struct threads *threads, const struct run *run, bool is_next);
/* Ends every thread's stack, because later runs will not continue the earlier ones. */
void threads_end_all(struct threads *threads);
/* Must be called when the context tree has been emptied. */
void threads_forget_contexts(struct threads *threads);

#endif /* CALLS_THREADS_H */
