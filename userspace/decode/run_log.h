/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Collects the path of one CPU into runs. A decoder that is given a log reports each step to it, as
 * well as counting. A log can outlive its decoders, and so follow a CPU from one capture to the next.
 *
 * The functions that a decoder calls do nothing if @log is NULL.
 */
#ifndef DECODE_RUN_LOG_H
#define DECODE_RUN_LOG_H

#include "decode/options.h"
#include "decode/packets.h"
#include "decode/run.h"
#include "decode/steps.h"

/* What the logs of all CPUs share. The owner changes it only after run_log_flush(). */
struct run_sink {
	struct steps *steps;
	const struct capture *capture;
	const struct exclusions *exclusions;
	bool has_timestamps; /* the timestamps of all CPUs come from one running counter */
	bool is_counted;
	void (*take)(struct run_sink *self, struct run *run); /* takes ownership of @run */
};

struct run_log {
	/* The numbers of the current run's steps and sequences. See run_log_reserve(). */
	u32 *numbers;
	size_t len;
	size_t capacity;
	size_t nr_extra_steps; /* how many more steps than numbers the run has */

	/* Private. */
	struct run_sink *sink;
	struct run run; /* all but the thread and the arrays */
	GArray *stamps;
	/* The first three follow an exception, a return to user space, and a Trace On packet. */
	enum { LOG_STOPPED, LOG_RETURNED, LOG_NEEDS_ADDRESS, LOG_RUNNING } state;
	u64 next_address; /* where the next run starts, as far as the trace has said */
	bool is_in_kernel;
	bool has_begun;
	u32 pending; /* STEP_MISSING_CODE, STEP_GAP or STEP_NONE */
	u32 tid;
	u64 ticks; /* of the last timestamp */
	GQueue unstamped; /* runs that await a later timestamp */
};

/* @source must differ between the logs of @sink. */
struct run_log *run_log_new(struct run_sink *sink, u32 cpu, u32 source);
void run_log_free(struct run_log *log);
/* Passes on everything so far. The current run may go on in another piece. */
void run_log_flush(struct run_log *log);
/* Returns the lowest @earliest that a run can have, if the log has not passed it on yet. */
u64 run_log_frontier(const struct run_log *log);

void run_log_begin_chunk(struct run_log *log, const struct chunk *chunk);
void run_log_end_chunk(struct run_log *log, const struct chunk *chunk);
/* Trace has been lost. */
void run_log_gap(struct run_log *log);
void run_log_trace_on(struct run_log *log);
void run_log_address(struct run_log *log, u64 address);
void run_log_exception(struct run_log *log, u64 address, u8 type);
void run_log_timestamp(struct run_log *log, u64 ticks);
void run_log_set_thread(struct run_log *log, u32 tid);
void run_log_set_level(struct run_log *log, enum level level);
/*
 * The decoder cannot follow the code, for the reason @marker: STEP_MISSING_CODE or STEP_GAP. The
 * marker goes into the run before the next step, but after the branch that led to that code.
 */
void run_log_lose_track(struct run_log *log, u32 marker);

/* Adds a step. @step is NULL for excluded code. */
void run_log_add(struct run_log *log, const struct step *step);
/* A decoder that writes to @log->numbers itself calls this whenever it has found its way again. */
void run_log_regain_track(struct run_log *log);

/* Returns whether the log needs to hear of the next address packet. */
static inline bool run_log_needs_address(const struct run_log *log)
{
	return log->state != LOG_RUNNING;
}

void run_log_grow(struct run_log *log, size_t more);

/* Returns room for @more numbers. The caller adds to @log->len and @log->nr_extra_steps. */
static inline u32 *run_log_reserve(struct run_log *log, size_t more)
{
	if (unlikely(log->len + more > log->capacity))
		run_log_grow(log, more);
	return log->numbers + log->len;
}

static inline void run_log_append(struct run_log *log, u32 number)
{
	*run_log_reserve(log, 1) = number;
	log->len++;
}

static inline void run_log_append_sequence(struct run_log *log, u32 number)
{
	run_log_append(log, number);
	log->nr_extra_steps += sequence_length(number) - 1;
}

#endif /* DECODE_RUN_LOG_H */
