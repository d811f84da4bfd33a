// SPDX-License-Identifier: GPL-2.0
#include <linux/completion.h>
#include <linux/mutex.h>

#include "core/ring.h"
#include "window/recording.h"
#include "window/schedule.h"

static void run(struct work_struct *unused);

static DEFINE_MUTEX(recording_lock); /* orders starting, stopping and resuming */
static DECLARE_WORK(work, run);
static DECLARE_COMPLETION(answered);

/* The work writes these, and others look only once it has answered or been flushed. */
static struct {
	bool owned;
	struct pc_window window;
	int err;
	u64 first;
	u64 end;
} recording;

static u64 next_record(void)
{
	struct pc_ring_status ring;

	pc_ring_status(&ring);
	return ring.next;
}

static void started(void)
{
	recording.first = recording.first ?: next_record();
	complete(&answered);
}

static void run(struct work_struct *unused)
{
	recording.err = pc_schedule_record(&recording.window, started);
	recording.end = next_record();
	if (recording.err)
		pc_schedule_end_recording();
	complete(&answered);
}

static void resume(void)
{
	guard(mutex)(&recording_lock);
	/* Suspend cancelled its window, and waited for the work. */
	if (pc_schedule_recording_active() && xchg(&recording.window.cancelled, false))
		pc_schedule_queue(&work);
}

int pc_recording_start(const struct pc_window *model, u64 *first, const char **why)
{
	guard(mutex)(&recording_lock);
	if (recording.owned) {
		*why = PC_WHY_RECORDING;
		return -EBUSY;
	}
	recording.window = *model;
	recording.first = 0;
	pc_schedule_begin_recording(resume);
	reinit_completion(&answered);
	pc_schedule_queue(&work);
	wait_for_completion(&answered);

	recording.owned = recording.first;
	*first = recording.first;
	if (recording.owned)
		return 0;
	flush_work(&work);
	*why = recording.window.why;
	return recording.err;
}

int pc_recording_stop(const char **why)
{
	guard(mutex)(&recording_lock);
	if (!recording.owned) {
		*why = "this socket has not started a recording";
		return -ENOENT;
	}
	recording.owned = false;
	pc_window_cancel(&recording.window);
	flush_work(&work);
	pc_schedule_end_recording();
	*why = recording.window.why;
	return recording.err;
}

u64 pc_recording_end(void)
{
	guard(mutex)(&recording_lock);
	return recording.end;
}
