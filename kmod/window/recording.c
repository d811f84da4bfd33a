// SPDX-License-Identifier: GPL-2.0
#include <linux/completion.h>
#include <linux/mutex.h>

#include "core/lock_order.h"
#include "core/ring.h"
#include "tasks/target.h"
#include "window/recording.h"
#include "window/schedule.h"

static void run(struct work_struct *unused);

/*
 * Serialises starting, stopping and resuming, and guards "recording" while the work is not queued
 * or running. It is the outermost lock: see core/lock_order.h. Its holder waits for the worker, so
 * the worker must never take it.
 */
static DEFINE_MUTEX(recording_lock);
static DECLARE_WORK(work, run);
static DECLARE_COMPLETION(started_or_failed);

/* Others read what the work writes only after started_or_failed, or after flushing the work. */
static struct {
	bool needs_stop; /* it has started, and pc_recording_stop() has not been called */
	struct pc_window window;
	pid_t target; /* or 0 */
	int err;
	u64 first_seq;
	u64 end_seq;
} recording;

static u64 next_seq(void)
{
	struct pc_ring_status ring;

	pc_ring_status(&ring);
	return ring.next;
}

static void started(void)
{
	/* This is called again after each resume. */
	recording.first_seq = recording.first_seq ?: next_seq();
	complete(&started_or_failed);
}

/* The worker does this, because an earlier window must not see the target. */
static int set_target(void)
{
	/* The target stays set across a suspend, so that no descendant is forgotten. */
	if (!recording.target || pc_target_pid())
		return 0;
	recording.window.why = "error: cannot start following the process";
	return pc_target_set(recording.target);
}

static void end(void)
{
	pc_target_clear();
	pc_schedule_end_recording();
}

/* Starts again whenever a CPU has gone offline or come online. */
static int record_until_cancelled(void)
{
	int err;

	do {
		err = pc_schedule_record(&recording.window, started);
	} while (!err && !READ_ONCE(recording.window.cancelled));

	/* A suspend that comes between two of those runs finds no window to cancel. */
	if (err != -ESHUTDOWN || !recording.first_seq)
		return err;
	pc_window_cancel(&recording.window);
	return 0;
}

static void run(struct work_struct *unused)
{
	recording.err = set_target() ?: record_until_cancelled();
	recording.end_seq = next_seq();
	if (recording.err)
		end();
	complete(&started_or_failed);
}

static void resume(void)
{
	guard(mutex)(&recording_lock);
	/* A suspend has cancelled the window and flushed the work. Run the work again. */
	if (pc_schedule_recording_active() && xchg(&recording.window.cancelled, false))
		pc_schedule_queue(&work);
}

int pc_recording_start(const struct pc_window *settings, pid_t target, u64 *first_seq,
		       const char **why)
{
	guard(mutex)(&recording_lock);
	if (recording.needs_stop) {
		*why = PC_WHY_RECORDING;
		return -EBUSY;
	}
	recording.window = *settings;
	recording.target = target;
	recording.first_seq = 0;
	pc_schedule_begin_recording(resume);
	reinit_completion(&started_or_failed);
	pc_schedule_queue(&work);
	wait_for_completion(&started_or_failed);

	recording.needs_stop = recording.first_seq;
	*first_seq = recording.first_seq;
	if (recording.needs_stop)
		return 0;
	flush_work(&work);
	*why = recording.window.why;
	return recording.err;
}

int pc_recording_stop(const char **why)
{
	guard(mutex)(&recording_lock);
	if (!recording.needs_stop) {
		*why = "this socket has not started a recording";
		return -ENOENT;
	}
	recording.needs_stop = false;
	pc_window_cancel(&recording.window);
	flush_work(&work);
	end();
	*why = recording.window.why;
	return recording.err;
}

u64 pc_recording_end_seq(void)
{
	guard(mutex)(&recording_lock);
	return recording.end_seq;
}

void pc_recording_init(void)
{
	pc_lock_set_class(&recording_lock, PC_LOCK_RECORDING);
}
