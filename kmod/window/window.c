// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/stop_machine.h>
#include <linux/wait.h>

#include "core/hotplug.h"
#include "core/knobs.h"
#include "core/record.h"
#include "core/ring.h"
#include "core/stats.h"
#include "core/thinning.h"
#include "tasks/target.h"
#include "window/providers.h"
#include "window/window.h"

/* How often a recording that cannot store anything checks for room in the ring. */
#define RETRY_NS (20 * NSEC_PER_MSEC)

/* A worker that always has another copy to make still pauses this often, to allow CPU hotplug. */
#define HOTPLUG_INTERVAL_NS NSEC_PER_SEC
#define HOTPLUG_PAUSE_NS (20 * NSEC_PER_MSEC)

/* Launches extend one window to at most this many periods, so that it can be drained. */
#define MAX_PERIODS 16
#define ENDING (-1)

enum step { COPY, EXEC_CUT, END };

static DECLARE_WAIT_QUEUE_HEAD(wakeups);
static atomic_t woken;
static void (*notify_ended)(u32 number);

void pc_window_init(void (*notify)(u32 number))
{
	notify_ended = notify;
}

void pc_window_wake(void)
{
	atomic_set_release(&woken, 1);
	wake_up(&wakeups);
}

void pc_window_cancel(struct pc_window *window)
{
	WRITE_ONCE(window->cancelled, true);
	pc_window_wake();
}

bool pc_window_extend(struct pc_window *window)
{
	s64 old = atomic64_read(&window->extended_at);

	while (old != ENDING)
		if (atomic64_try_cmpxchg(&window->extended_at, &old, ktime_get_boottime_ns()))
			return true;
	return false;
}

static bool is_recording(const struct pc_window *window)
{
	return window->trigger == PROFCOLLECT_TRIGGER_RECORD;
}

static struct pc_tracker *start_tracker(struct pc_window *window)
{
	struct pc_tracker *tracker = pc_tracker_start(window->provider->id, pc_window_wake);

	if (!tracker)
		window->why = "error: cannot start tracking the mappings of tasks";
	return tracker;
}

static int start_provider(const struct pc_provider *provider, void *context)
{
	struct pc_window *window = context;
	const struct pc_provider_options options = {
		.frequency = window->frequency ?: pc_knob(sample_frequency),
		.copy_stacks = window->copy_stacks,
		.scope = window->scope ?: pc_knob(trace_scope),
		.timestamps = window->timestamps || pc_knob(timestamps),
		.signals = is_recording(window),
		.for_calls = window->for_calls,
		.launch_cpu = pc_window_is_for_launch(window) ? window->launch_cpu : -1,
	};
	int err = provider->open(&options, &window->why);

	if (err)
		return err;
	window->provider = provider;
	window->tracker = start_tracker(window);
	if (!window->tracker) {
		err = -ENOMEM;
		goto close_provider;
	}
	window->copied_at = ktime_get_boottime_ns();
	window->slept_at = window->copied_at;
	err = window->provider->start(&window->why);
	if (err)
		goto stop_tracker;
	return 0;

stop_tracker:
	pc_tracker_stop(window->tracker);
close_provider:
	window->provider->close();
	return err;
}

int pc_window_start(struct pc_window *window)
{
	int err;

	cpu_hotplug_disable();
	pc_hotplug_forget_changes();
	err = pc_provider_start(window->wanted_provider, start_provider, window);
	if (err)
		cpu_hotplug_enable();
	return err;
}

static void describe_target(void)
{
	struct profcollect_target entry = { .pid = cpu_to_le32(pc_target_pid()) };

	if (entry.pid)
		pc_record_add(PROFCOLLECT_RECORD_TARGET, &entry, sizeof(entry));
}

static void begin(struct pc_window *window)
{
	u64 age = ktime_get_boottime_ns() - window->copied_at;
	struct profcollect_window_begin entry = {
		.instance = cpu_to_le64(pc_ring_instance()),
		.time = cpu_to_le64(window->copied_at),
		.realtime = cpu_to_le64(ktime_get_real_ns() - age),
		.trigger = cpu_to_le16(window->trigger),
		.provider = cpu_to_le16(window->provider->id),
		.pid = cpu_to_le32(window->pid),
	};

	window->began_at = window->copied_at;
	window->began_full = !pc_ring_has_room();
	window->number = pc_record_begin(&entry);
	if (window->began_full)
		pc_record_abandon(PROFCOLLECT_LOSS_RING_FULL);
	/* A launch or a recording is wanted for its sequence, which thinning would break up. */
	if (window->trigger == PROFCOLLECT_TRIGGER_PERIODIC ||
	    window->trigger == PROFCOLLECT_TRIGGER_MANUAL)
		pc_thinning_begin();
	window->provider->describe();
	describe_target();
}

void pc_window_announce(const struct pc_window *window)
{
	atomic64_inc(&pc_stats.windows[window->trigger]);
	notify_ended(window->number);
}

static u64 period_of(const struct pc_window *window)
{
	return (window->period ?: pc_knob(sampling_period)) * NSEC_PER_MSEC;
}

static bool must_stop(const struct pc_window *window)
{
	return READ_ONCE(window->cancelled) || !cpumask_empty(pc_hotplug_changed_cpus()) ||
	       (!is_recording(window) && pc_record_abandoned());
}

/* Returns the time at which @window should end, as things stand at @now. */
static u64 end_time(const struct pc_window *window, u64 now)
{
	u64 period = period_of(window), end = window->began_at + period;

	if (must_stop(window))
		return now;
	if (!is_recording(window))
		return clamp_t(u64, atomic64_read(&window->extended_at) + period, end,
			       pc_ring_should_publish() ? end :
							  window->began_at + MAX_PERIODS * period);
	/* Keep this window open while the ring is full. Each new one would use more memory. */
	if (window->began_full)
		return pc_ring_has_room() ? now : now + RETRY_NS;
	/* End early, so that the records can be drained, but not right after a copy. */
	if (pc_record_abandoned() || pc_ring_should_publish())
		return min(end, window->copied_at + RETRY_NS);
	return end;
}

/* A recording or a run of launches may last for hours, which is too long to refuse hotplug. */
static bool must_allow_hotplug(const struct pc_window *window)
{
	return is_recording(window) || atomic64_read(&window->extended_at);
}

static void sleep_unless_woken(struct pc_window *window, u64 delay)
{
	bool allow_hotplug = must_allow_hotplug(window);

	if (allow_hotplug)
		cpu_hotplug_enable();
	wait_event_interruptible_hrtimeout(wakeups, atomic_read(&woken), ns_to_ktime(delay));
	if (allow_hotplug)
		cpu_hotplug_disable();
	window->slept_at = ktime_get_boottime_ns();
}

static bool is_hotplug_overdue(const struct pc_window *window)
{
	return must_allow_hotplug(window) && !must_stop(window) &&
	       ktime_get_boottime_ns() > window->slept_at + HOTPLUG_INTERVAL_NS;
}

/* Sleeps until the window needs a copy or an exec cut, or should end. */
static enum step wait_for_step(struct pc_window *window)
{
	struct pc_entry_queue *queue = pc_tracker_queue(window->tracker);

	for (;;) {
		u64 flush = pc_knob(flush_period) * NSEC_PER_MSEC;
		u64 now, end, delay;

		atomic_xchg(&woken, 0);
		if (is_hotplug_overdue(window))
			sleep_unless_woken(window, HOTPLUG_PAUSE_NS);
		if (pc_entry_queue_is_urgent(queue))
			pc_entry_queue_write(queue);
		now = ktime_get_boottime_ns();
		end = end_time(window, now);
		if (now >= end)
			return END;
		if (pc_entry_queue_needs_exec_cut(queue))
			return EXEC_CUT;
		if (flush && now >= window->copied_at + flush)
			return COPY;

		delay = end - now;
		if (flush)
			delay = min3(delay, window->copied_at + flush - now,
				     window->provider->poll());
		if (!delay)
			return COPY;
		sleep_unless_woken(window, delay);
	}
}

struct exec_cut {
	struct pc_window *window;
	atomic64_t time; /* chosen by the first CPU to arrive */
};

/*
 * Runs on every CPU inside stop_machine(), because a per-CPU sink can be copied only by its own
 * CPU. No CPU runs user code meanwhile, so this copy loses no trace and splits the trace at an
 * exact time. The execs of the held tasks are recorded as happening at that time.
 */
static int exec_cut_on_cpu(void *data)
{
	struct exec_cut *cut = data;
	u64 now = ktime_get_boottime_ns();

	if (!atomic64_cmpxchg(&cut->time, 0, now))
		pc_entry_queue_exec_cut(pc_tracker_queue(cut->window->tracker), now);
	cut->window->provider->copy(atomic64_read(&cut->time), false);
	return 0;
}

static bool must_avoid_loss(const struct pc_window *window)
{
	return window->for_calls && window->provider->copy_is_lossy &&
	       window->provider->copy_is_lossy();
}

static int copy(struct pc_window *window, enum step step, bool last)
{
	int err;

	window->copied_at = ktime_get_boottime_ns();
	pc_tracker_note_copy(window->tracker, window->copied_at);
	if (step == EXEC_CUT)
		atomic64_inc(&pc_stats.exec_cuts);
	if (step == EXEC_CUT || (!last && must_avoid_loss(window)))
		stop_machine(exec_cut_on_cpu, &(struct exec_cut){ window }, cpu_online_mask);
	else
		window->provider->copy(0, last);
	err = window->provider->store(window->tracker, &window->why);
	pc_record_flush();
	return err;
}

/* Returns whether another window follows without a pause. If not, no launch can extend this one. */
static bool is_continued(struct pc_window *window)
{
	s64 extended_at = atomic64_read(&window->extended_at);

	if (is_recording(window))
		return !must_stop(window);
	do {
		/* Whoever asked for a manual window is waiting for it. */
		if (extended_at && extended_at + period_of(window) > ktime_get_boottime_ns() &&
		    !must_stop(window) && window->trigger != PROFCOLLECT_TRIGGER_MANUAL)
			return true;
	} while (!atomic64_try_cmpxchg(&window->extended_at, &extended_at, ENDING));
	return false;
}

/*
 * Makes the last copy of a window. If another window follows, its tracker starts before that copy,
 * so that no change of mappings falls between the two.
 */
static int finish(struct pc_window *window, struct pc_tracker **next)
{
	int err = 0;

	if (is_continued(window)) {
		*next = start_tracker(window);
		err = *next ? 0 : -ENOMEM;
	}
	return copy(window, END, !*next) ?: err;
}

int pc_window_record(struct pc_window *window)
{
	struct pc_tracker *next;
	int err;

	for (;;) {
		enum step step;

		begin(window);
		next = NULL;
		do {
			step = wait_for_step(window);
			err = step == END ? finish(window, &next) : copy(window, step, false);
		} while (!err && step != END);
		pc_tracker_stop(window->tracker);
		if (err || !next)
			break;
		pc_thinning_end(window->copied_at);
		pc_record_end(window->copied_at);
		pc_window_announce(window);
		window->tracker = next;
	}
	if (next)
		pc_tracker_stop(next);
	window->provider->close();
	cpu_hotplug_enable();
	pc_thinning_end(window->copied_at);
	pc_record_end(window->copied_at);
	return err;
}
