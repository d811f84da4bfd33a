// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/ratelimit.h>
#include <linux/reboot.h>
#include <linux/sched/signal.h>
#include <linux/suspend.h>
#include <linux/workqueue.h>

#include "core/knobs.h"
#include "core/lock_order.h"
#include "core/ring.h"
#include "core/stats.h"
#include "tasks/task_hold.h"
#include "window/providers.h"
#include "window/schedule.h"
#include "window/window.h"

#define WHY_FULL "full: the ring is full; drain it, or raise ring_limit or max_trace_limit"
#define WHY_STOPPED \
	"the module is loading or unloading, or the machine is suspending or shutting down"

enum phase {
	IDLE,
	STARTING, /* a window is about to start, so new programs are held for it */
	RUNNING,
};

struct manual_request {
	struct work_struct work;
	struct completion done;
	struct pc_window window;
	int err;
};

static struct workqueue_struct *worker;
static LIST_HEAD(held_tasks); /* launches that wait for a window to start */

/*
 * Guards "scheduler". Nests inside recording_lock and the worker, and outside hold_lock: see
 * core/lock_order.h.
 */
static DEFINE_SPINLOCK(schedule_lock);

static struct {
	bool started;
	bool suspended;
	bool recording_active;
	void (*resume_recording)(void);
	enum phase phase;
	struct pc_window *window; /* the current window, or NULL */
	u64 interval; /* the timer's period in seconds, or 0 if it is off */
	u64 last_launch_end; /* when the last launch's window ended, or 0 */
	const char *last_error; /* why the last window failed to start, if it was an "error" */
	bool launch_follows; /* the pending launch came while the current window was ending */
	bool launch_pending; /* if so, the next three fields are valid */
	enum profcollect_trigger launch_trigger;
	pid_t launch_pid;
	int launch_cpu;
} scheduler;

static void record_periodic(struct work_struct *work);
static void record_launch(struct work_struct *work);

/* The timer counts jiffies, so time in suspend does not count, and it never wakes the machine. */
static DECLARE_DELAYED_WORK(periodic_work, record_periodic);
static DECLARE_WORK(launch_work, record_launch);

static void set_phase(enum phase phase)
{
	lockdep_assert_held(&schedule_lock);
	scheduler.phase = phase;
	if (phase == STARTING)
		return;
	/* A pending launch needs no window of its own if another window has started first. */
	scheduler.launch_pending = false;
	pc_task_hold_release(&held_tasks, 0);
}

static bool allowed(const struct pc_window *window)
{
	lockdep_assert_held(&schedule_lock);
	if (!scheduler.started || scheduler.suspended)
		return false;
	if (window->trigger == PROFCOLLECT_TRIGGER_MANUAL ||
	    window->trigger == PROFCOLLECT_TRIGGER_RECORD)
		return true;
	/* Automatic windows do not run during a recording. */
	return pc_knob(enabled) && !scheduler.recording_active;
}

static void cancel_unless_allowed(void)
{
	lockdep_assert_held(&schedule_lock);
	if (scheduler.window && !allowed(scheduler.window))
		pc_window_cancel(scheduler.window);
}

static int enter_window(struct pc_window *window)
{
	guard(spinlock)(&schedule_lock);
	if (!allowed(window)) {
		window->why = WHY_STOPPED;
		return -ESHUTDOWN;
	}
	scheduler.window = window;
	set_phase(STARTING);
	return 0;
}

static void leave_window(const struct pc_window *window)
{
	guard(spinlock)(&schedule_lock);
	scheduler.window = NULL;
	if (!scheduler.launch_follows)
		set_phase(IDLE);
	scheduler.launch_follows = false;
	/*
	 * Start the cooldown even if the window failed, to bound the cost of failed attempts too.
	 */
	if (pc_window_is_for_launch(window))
		scheduler.last_launch_end = ktime_get_boottime_ns();
}

static void count_skip(int err)
{
	switch (err) {
	case -EBUSY:
		atomic64_inc(&pc_stats.skipped_busy);
		break;
	case -ENOSPC:
		atomic64_inc(&pc_stats.skipped_limit);
		break;
	case -ENODEV:
		atomic64_inc(&pc_stats.skipped_unavailable);
		break;
	case -ESHUTDOWN:
		break;
	default:
		atomic64_inc(&pc_stats.skipped_error);
	}
}

static int start(struct pc_window *window)
{
	int err = enter_window(window);

	if (!err && !pc_ring_has_room()) {
		window->why = WHY_FULL;
		err = -ENOSPC;
	}
	if (!err) {
		err = pc_window_start(window);
		WRITE_ONCE(scheduler.last_error,
			   err && err != -EBUSY && err != -ENODEV ? window->why : NULL);
	}
	if (err) {
		leave_window(window);
		count_skip(err);
		return err;
	}
	guard(spinlock)(&schedule_lock);
	set_phase(RUNNING);
	return 0;
}

int pc_schedule_record(struct pc_window *window, void (*started)(void))
{
	int err = start(window);

	if (err)
		return err;
	if (started)
		started();
	err = pc_window_record(window);
	/* Leave first, so that a listener who hears of this window can start the next at once. */
	leave_window(window);
	pc_window_announce(window);
	return window->trigger == PROFCOLLECT_TRIGGER_RECORD ? err : 0;
}

void pc_schedule_queue(struct work_struct *work)
{
	queue_work(worker, work);
}

void pc_schedule_begin_recording(void (*resume)(void))
{
	guard(spinlock)(&schedule_lock);
	WRITE_ONCE(scheduler.recording_active, true);
	scheduler.resume_recording = resume;
	cancel_unless_allowed();
}

void pc_schedule_end_recording(void)
{
	guard(spinlock)(&schedule_lock);
	WRITE_ONCE(scheduler.recording_active, false);
	scheduler.resume_recording = NULL;
}

bool pc_schedule_recording_active(void)
{
	return READ_ONCE(scheduler.recording_active);
}

static void set_timer(void)
{
	lockdep_assert_held(&schedule_lock);
	scheduler.interval = scheduler.started && pc_knob(enabled) ? pc_knob(collection_interval) :
								     0;
	if (scheduler.interval)
		mod_delayed_work(worker, &periodic_work, scheduler.interval * HZ);
	else
		cancel_delayed_work(&periodic_work);
}

static void record_periodic(struct work_struct *work)
{
	struct pc_window window = { .trigger = PROFCOLLECT_TRIGGER_PERIODIC };

	scoped_guard(spinlock, &schedule_lock) {
		set_timer();
		if (!scheduler.interval)
			return;
	}
	pc_schedule_record(&window, NULL);
}

static void record_launch(struct work_struct *work)
{
	struct pc_window window = {};

	scoped_guard(spinlock, &schedule_lock) {
		if (!scheduler.launch_pending)
			return;
		window.trigger = scheduler.launch_trigger;
		window.pid = scheduler.launch_pid;
		window.launch_cpu = scheduler.launch_cpu;
	}
	pc_schedule_record(&window, NULL);
}

static void record_manual(struct work_struct *work)
{
	struct manual_request *request = container_of(work, struct manual_request, work);

	request->err = pc_schedule_record(&request->window, NULL);
	complete(&request->done);
}

int pc_schedule_manual(u32 *number, const char **why)
{
	struct manual_request request = {
		.done = COMPLETION_INITIALIZER_ONSTACK(request.done),
		.window = { .trigger = PROFCOLLECT_TRIGGER_MANUAL, .pid = current->tgid },
		.err = -EINTR,
	};

	/* The lock keeps the request from being queued behind a recording, which may never end. */
	scoped_guard(spinlock, &schedule_lock) {
		if (scheduler.recording_active) {
			*why = PC_WHY_RECORDING;
			return -EBUSY;
		}
		INIT_WORK_ONSTACK(&request.work, record_manual);
		queue_work(worker, &request.work);
	}
	if (wait_for_completion_killable(&request.done))
		pc_window_cancel(&request.window);
	cancel_work_sync(&request.work);
	destroy_work_on_stack(&request.work);

	*number = request.window.number;
	*why = request.window.why;
	return request.err;
}

/*
 * With no cooldown, every launch is wanted. One that comes during a window then extends that
 * window, or gets the next. Returns whether it needs the next.
 */
static bool needs_next_window(void)
{
	lockdep_assert_held(&schedule_lock);
	return scheduler.phase == RUNNING && !scheduler.recording_active &&
	       !pc_knob(trigger_cooldown) && !pc_window_extend(scheduler.window);
}

static void trigger_window(enum profcollect_trigger trigger, pid_t pid, int cpu)
{
	u64 cooldown = pc_knob(trigger_cooldown) * NSEC_PER_SEC;

	lockdep_assert_held(&schedule_lock);
	if (!scheduler.started || scheduler.suspended)
		return;
	if (needs_next_window()) {
		scheduler.launch_follows = true;
	} else if (scheduler.phase != IDLE) {
		atomic64_inc(&pc_stats.skipped_recording);
		return;
	} else if (scheduler.last_launch_end &&
		   ktime_get_boottime_ns() - scheduler.last_launch_end < cooldown) {
		atomic64_inc(&pc_stats.skipped_cooldown);
		return;
	}
	scheduler.launch_pending = true;
	scheduler.launch_trigger = trigger;
	scheduler.launch_pid = pid;
	scheduler.launch_cpu = cpu;
	set_phase(STARTING);
	queue_work(worker, &launch_work);
}

void pc_schedule_exec(void)
{
	guard(spinlock)(&schedule_lock);
	trigger_window(PROFCOLLECT_TRIGGER_EXEC, current->tgid, smp_processor_id());
	if (scheduler.phase == STARTING)
		pc_task_hold_current(&held_tasks, NULL);
}

void pc_schedule_hold_for_applaunch(void)
{
	pc_task_hold_current(&held_tasks, NULL);
}

void pc_schedule_applaunch(pid_t pid, int cpu, bool accepted)
{
	guard(spinlock)(&schedule_lock);
	if (accepted)
		trigger_window(PROFCOLLECT_TRIGGER_APPLAUNCH, pid, cpu);
	if (scheduler.phase != STARTING)
		pc_task_hold_release(&held_tasks, 0);
}

void pc_schedule_update(void)
{
	guard(spinlock)(&schedule_lock);
	/*
	 * Restart the timer only if its period has changed, or any write would delay the next
	 * window.
	 */
	if (scheduler.interval != (pc_knob(enabled) ? pc_knob(collection_interval) : 0))
		set_timer();
	cancel_unless_allowed();
	pc_window_wake();
}

/*
 * Returns what is wrong with the providers, or NULL. Checking a provider interrupts other CPUs, and
 * any user may read the state. So users without privilege share one check a second.
 */
static const char *provider_problem(void)
{
	static struct ratelimit_state checks =
		RATELIMIT_STATE_INIT_FLAGS(checks, HZ, 1, RATELIMIT_MSG_ON_RELEASE);
	static const char *last_answer;
	const char *why;

	if (!ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN) && !__ratelimit(&checks))
		return READ_ONCE(last_answer);
	pc_provider_choose(&why);
	WRITE_ONCE(last_answer, why);
	return why;
}

/*
 * A window is in progress once its trace has begun. So is one that was cancelled while starting,
 * because whoever turned collection off is waiting for it to release the hardware.
 */
static bool window_in_progress(void)
{
	guard(spinlock)(&schedule_lock);
	return scheduler.phase == RUNNING ||
	       (scheduler.window && READ_ONCE(scheduler.window->cancelled));
}

const char *pc_schedule_state(void)
{
	const char *why;

	if (window_in_progress())
		return "recording: a window is in progress";
	why = provider_problem() ?: READ_ONCE(scheduler.last_error);
	if (why)
		return why;
	if (!pc_ring_has_room())
		return WHY_FULL;
	if (!pc_knob(enabled))
		return "disabled: only manual windows are recorded";
	return "ready: waiting for a trigger";
}

/* Ends the current window before a suspend, because the drivers do not restore a trace session. */
static int on_power_event(struct notifier_block *block, unsigned long action, void *unused)
{
	bool suspending = action == PM_SUSPEND_PREPARE || action == PM_HIBERNATION_PREPARE ||
			  action == PM_RESTORE_PREPARE;
	void (*resume_recording)(void);

	scoped_guard(spinlock, &schedule_lock) {
		scheduler.suspended = suspending;
		resume_recording = scheduler.resume_recording;
		cancel_unless_allowed();
	}
	if (suspending)
		flush_workqueue(worker);
	else if (resume_recording)
		resume_recording();
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = on_power_event };

static void set_started(bool started)
{
	guard(spinlock)(&schedule_lock);
	scheduler.started = started;
	set_timer();
	cancel_unless_allowed();
}

void pc_schedule_start(void)
{
	set_started(true);
}

void pc_schedule_stop(void)
{
	set_started(false);
	cancel_delayed_work_sync(&periodic_work);
	flush_workqueue(worker);
}

/*
 * Ends the current window before a shutdown. The TMC driver stops the ETR then but leaves it marked
 * as enabled, so a copy would crash.
 */
static int on_reboot(struct notifier_block *block, unsigned long action, void *unused)
{
	pc_schedule_stop();
	return NOTIFY_OK;
}

static struct notifier_block reboot_notifier = { .notifier_call = on_reboot };

int pc_schedule_init(void)
{
	/* High priority, because the sinks fill fastest when every CPU is busy. */
	worker = alloc_ordered_workqueue(KBUILD_MODNAME, WQ_HIGHPRI);
	if (!worker)
		return -ENOMEM;
	pc_lock_set_class(&schedule_lock, PC_LOCK_SCHEDULE);
	pc_lock_order_teach_lockdep(worker);
	register_pm_notifier(&power_notifier);
	register_reboot_notifier(&reboot_notifier);
	return 0;
}

void pc_schedule_uninit(void)
{
	unregister_reboot_notifier(&reboot_notifier);
	unregister_pm_notifier(&power_notifier);
	destroy_workqueue(worker);
}
