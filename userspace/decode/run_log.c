// SPDX-License-Identifier: GPL-2.0
#include "decode/run_log.h"

/* With timestamps, a piece ends at one if it can, so that time can be spread over all its steps. */
#define USUAL_PIECE_STEPS 16384
#define MAX_PIECE_STEPS (1 << 20)

/* The types of exception in a packet. */
#define EXCEPTION_CALL 2
#define EXCEPTION_TRAP 3
#define EXCEPTION_INSTRUCTION_DEBUG 6
#define EXCEPTION_IRQ 14
#define EXCEPTION_FIQ 15

struct run_log *run_log_new(struct run_sink *sink, u32 cpu, u32 source)
{
	struct run_log *log = g_new0(struct run_log, 1);

	log->sink = sink;
	log->run.cpu = cpu;
	log->run.exit.source = source;
	log->stamps = g_array_new(false, false, sizeof(struct stamp));
	log->state = LOG_RUNNING;
	log->tid = TID_UNKNOWN;
	return log;
}

void run_log_free(struct run_log *log)
{
	g_queue_clear_full(&log->unstamped, (GDestroyNotify)run_free);
	g_array_unref(log->stamps);
	g_free(log->numbers);
	g_free(log);
}

void run_log_grow(struct run_log *log, size_t more)
{
	log->capacity = 2 * (log->len + more);
	log->numbers = g_renew(u32, log->numbers, log->capacity);
}

static size_t count_steps(const struct run_log *log)
{
	return log->len + log->nr_extra_steps;
}

static bool has_ended(const struct run_log *log)
{
	return log->run.exit.end != RUN_CUT_OFF;
}

static bool is_empty(const struct run_log *log)
{
	return !log->len && !log->pending && !has_ended(log);
}

static void add_pending(struct run_log *log)
{
	if (log->pending && (!log->len || log->numbers[log->len - 1] != log->pending))
		run_log_append(log, log->pending);
	log->pending = STEP_NONE;
}

/* Returns false if the thread is not known, or is excluded. */
static bool describe_thread(const struct run_log *log, struct run *run)
{
	const struct capture *capture = log->sink->capture;
	struct thread thread, leader;

	if (!spaces_thread(capture->spaces, log->tid, run->until - 1, &thread) ||
	    thread_is_excluded(log->sink->exclusions, capture, &thread))
		return false;
	/* Every CPU has an idle task with the ID 0. */
	run->thread = log->tid && log->tid != TID_UNKNOWN ? log->tid : RUN_THREAD_OF_CPU + run->cpu;
	run->pid = thread.pid;
	g_strlcpy(run->thread_name, thread.comm, sizeof(run->thread_name));
	if (spaces_thread(capture->spaces, thread.pid, run->until - 1, &leader))
		g_strlcpy(run->process_name, leader.comm, sizeof(run->process_name));
	return true;
}

static void pass_on_unstamped(struct run_log *log, u64 latest)
{
	struct run *run;

	while ((run = g_queue_pop_head(&log->unstamped))) {
		run->latest = MAX(latest, run->earliest) + 1;
		log->sink->take(log->sink, run);
	}
}

static void pass_on(struct run_log *log)
{
	struct run *run = g_memdup2(&log->run, sizeof(*run));

	if (!describe_thread(log, run)) {
		run_free(run);
		return;
	}
	log->run.after_loss = false;
	run->is_counted = log->sink->is_counted;
	run->nr_steps = count_steps(log);
	run->nr_numbers = log->len;
	run->numbers = g_memdup2(log->numbers, log->len * sizeof(*log->numbers));
	run->nr_stamps = log->stamps->len;
	run->stamps = g_memdup2(log->stamps->data, log->stamps->len * sizeof(struct stamp));
	if (log->sink->has_timestamps && !run->nr_stamps) {
		run->earliest = log->ticks;
		g_queue_push_tail(&log->unstamped, run);
		return;
	}
	run->earliest = run->nr_stamps ? run->stamps[0].ticks : run->from;
	run->latest = run->nr_stamps ? add_saturating(run->earliest, 1) : run->until;
	log->sink->take(log->sink, run);
}

/* Passes on the current run, unless it is empty, and begins another in the way of @start. */
static void next_run(struct run_log *log, enum run_start start)
{
	add_pending(log);
	log->run.exit.serial++;
	if (!is_empty(log))
		pass_on(log);
	log->len = log->nr_extra_steps = 0;
	g_array_set_size(log->stamps, 0);
	log->run.start = start;
	log->run.start_address = log->next_address;
	log->run.exit.end = RUN_CUT_OFF;
}

/* After an exception, the next run begins without a Trace On packet if the kernel is traced. */
static void close_ended_run(struct run_log *log)
{
	u32 pending = log->pending;

	if (!has_ended(log))
		return;
	log->pending = STEP_NONE;
	next_run(log, RUN_RESUMES);
	log->pending = pending;
}

/* Called when the path goes on. If no Trace On packet has come, then nothing has been left out. */
static void resume(struct run_log *log)
{
	close_ended_run(log);
	if (log->state == LOG_STOPPED && log->is_in_kernel)
		log->run.start = RUN_ENTERS_KERNEL;
	else if (log->state == LOG_RETURNED)
		log->run.start = RUN_LEAVES_KERNEL;
	log->run.is_in_kernel = log->is_in_kernel;
	add_pending(log);
}

static void add_stamp(struct run_log *log)
{
	g_array_append_vals(log->stamps, &(struct stamp){ count_steps(log), log->ticks }, 1);
}

static void end_piece(struct run_log *log)
{
	bool is_stamped = log->stamps->len;

	close_ended_run(log);
	if (!log->len)
		return;
	next_run(log, RUN_CONTINUES);
	if (is_stamped)
		add_stamp(log);
}

void run_log_flush(struct run_log *log)
{
	end_piece(log);
	pass_on_unstamped(log, log->ticks);
}

u64 run_log_frontier(const struct run_log *log)
{
	if (!log->sink->has_timestamps)
		return log->run.from;
	return log->stamps->len ? g_array_index(log->stamps, struct stamp, 0).ticks : log->ticks;
}

void run_log_begin_chunk(struct run_log *log, const struct chunk *chunk)
{
	if (!log)
		return;
	if (chunk->gap && !chunk->no_loss && log->has_begun)
		run_log_gap(log);
	log->has_begun = true;
	log->run.from = chunk->from;
	log->run.until = MAX(chunk->until, add_saturating(chunk->from, 1));
}

void run_log_end_chunk(struct run_log *log, const struct chunk *chunk)
{
	if (!log)
		return;
	/* The next chunk of a thread's own buffer may be from another CPU. */
	if (!log->sink->has_timestamps || count_steps(log) > MAX_PIECE_STEPS ||
	    chunk->tid != TID_UNKNOWN)
		run_log_flush(log);
	else if (has_ended(log))
		close_ended_run(log);
}

void run_log_gap(struct run_log *log)
{
	if (!log)
		return;
	next_run(log, RUN_BEGINS);
	log->run.after_loss = true;
	log->is_in_kernel = false;
	log->state = LOG_RUNNING;
}

void run_log_trace_on(struct run_log *log)
{
	if (!log)
		return;
	next_run(log, RUN_BEGINS);
	log->state = LOG_NEEDS_ADDRESS;
}

void run_log_address(struct run_log *log, u64 address)
{
	if (!log || log->state == LOG_RUNNING || (log->state == LOG_RETURNED && log->next_address))
		return;
	log->next_address = address;
	if (has_ended(log) || !is_empty(log))
		return;
	log->run.start = RUN_RESUMES;
	log->run.start_address = address;
	if (log->state == LOG_NEEDS_ADDRESS)
		log->state = LOG_RUNNING;
}

static enum run_end end_of_exception(u8 type)
{
	if (type == EXCEPTION_CALL)
		return RUN_SYSTEM_CALL;
	if (type == EXCEPTION_TRAP || type == EXCEPTION_INSTRUCTION_DEBUG)
		return RUN_TRAPPED;
	return type == EXCEPTION_IRQ || type == EXCEPTION_FIQ ? RUN_INTERRUPTED : RUN_FAULTED;
}

void run_log_exception(struct run_log *log, u64 address, u8 type)
{
	if (!log)
		return;
	resume(log);
	log->run.exit.end = end_of_exception(type);
	log->run.exit.end_address = address;
	log->next_address = 0;
	log->state = LOG_STOPPED;
}

void run_log_timestamp(struct run_log *log, u64 ticks)
{
	if (!log || !log->sink->has_timestamps)
		return;
	log->ticks = ticks;
	pass_on_unstamped(log, ticks);
	/* Only the first timestamp after an exception is the exception's. A flush makes another. */
	if (log->state <= LOG_RETURNED && !has_ended(log))
		return;
	if (!has_ended(log))
		add_pending(log);
	add_stamp(log);
	if (has_ended(log) || count_steps(log) >= USUAL_PIECE_STEPS)
		end_piece(log);
}

/* Whether a new context is the kernel's own doing, and does not just come with a Trace On packet. */
static bool is_following_kernel(const struct run_log *log)
{
	return log->is_in_kernel && log->state != LOG_NEEDS_ADDRESS;
}

void run_log_set_thread(struct run_log *log, u32 tid)
{
	if (!log || tid == log->tid)
		return;
	if (is_following_kernel(log) && tid != TID_UNKNOWN && log->tid != TID_UNKNOWN) {
		run_log_regain_track(log);
		log->run.exit.end = RUN_SWITCHED_OUT;
		log->next_address = 0;
		next_run(log, RUN_SWITCHED_IN);
	} else if (!is_empty(log)) {
		next_run(log, RUN_BEGINS);
	}
	log->tid = tid;
}

void run_log_set_level(struct run_log *log, enum level level)
{
	if (!log)
		return;
	if (level == LEVEL_USER && is_following_kernel(log)) {
		resume(log);
		log->run.exit.end = RUN_RETURNED;
		log->next_address = 0;
		log->state = LOG_RETURNED;
	}
	log->is_in_kernel = level == LEVEL_KERNEL;
}

void run_log_lose_track(struct run_log *log, u32 marker)
{
	if (log)
		log->pending = MAX(log->pending, marker);
}

void run_log_regain_track(struct run_log *log)
{
	resume(log);
	log->state = LOG_RUNNING;
}

void run_log_add(struct run_log *log, const struct step *step)
{
	if (!step || step->instructions)
		run_log_regain_track(log);
	run_log_append(log, step ? steps_add(log->sink->steps, step) : STEP_MISSING_CODE);
}
