// SPDX-License-Identifier: GPL-2.0
/*
 * The daemon drains the ring in its own process, and decodes in a child process, the worker.
 * Every change to the data directory is journalled, so the daemon may kill the worker at any
 * moment. When there is no work, the only timer is for the expiry of the oldest report.
 */
#include "service/daemon.h"

#include <poll.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "service/copier.h"
#include "service/uploader.h"
#include "store/drain.h"
#include "store/fold.h"
#include "store/journal.h"
#include "store/process.h"
#include "store/report.h"
#include "util/machine.h"
#include "util/stop.h"

#define FIRST_PAUSE_SECONDS 1
#define LONGEST_PAUSE_SECONDS 64
/* After a worker fails, the next worker will probably repeat its decoding and fail too. */
#define FAILURE_PAUSE_SECONDS 600
#define BATTERY_CHECK_SECONDS 10

enum { FD_STOP, FD_WORKER, FD_MODULE, FD_FILES, FD_EXPIRY, NR_FDS };

/* When to try an action again. retry_later() backs off exponentially. */
struct retry {
	s64 at; /* monotonic time in microseconds, or 0 if no retry is pending */
	unsigned int pause; /* seconds */
};

struct daemon {
	struct daemon_options options;
	struct store *store;

	struct pollfd fds[NR_FDS];
	struct module_watch *watch;
	sigset_t old_mask; /* the signal mask to restore in the worker */

	struct retry drain;
	struct trace_copier copier;
	struct uploader uploader;
	s64 upload_at; /* as @at in struct retry */
	/* When to try to start a worker or, while a worker runs, when to check the battery. */
	struct retry work;
	struct cpu_times times; /* as read at the last attempt to start a worker */
	pid_t worker; /* 0 if no worker is running */
	unsigned int nr_unfolded; /* how many profiles were left after the last worker's fold */
};

static void retry_after(struct retry *retry, unsigned int seconds)
{
	retry->pause = seconds;
	retry->at = g_get_monotonic_time() + (s64)seconds * G_USEC_PER_SEC;
}

static void retry_later(struct retry *retry)
{
	retry_after(retry, CLAMP(2 * retry->pause, FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS));
}

static bool retry_is_due(const struct retry *retry)
{
	return retry->at && retry->at <= g_get_monotonic_time();
}

/* Returns 0 on success, 1 if trace/ is full, or a negative errno. */
static int drain_windows(const struct store *store)
{
	struct drain drain;
	int err = drain_begin(&drain, store);

	/*
	 * Whoever has claimed the ring, such as a recording, drains it. The error schedules a
	 * retry, which picks up the remaining windows if that process dies.
	 */
	drain.never_waits = true;
	drain.may_make_room = true;
	err = err ?: drain_run(&drain) ?: drain.full;
	drain_end(&drain);
	return err;
}

/* Drains the ring if the module is loaded. A failed drain is retried, and is not fatal. */
static int drain_if_loaded(struct daemon *daemon)
{
	int loaded = module_watch_rearm(daemon->watch);
	int result = loaded > 0 ? drain_windows(daemon->store) : 0;

	/* Report a full trace/ on the first attempt only, and not on each retry. */
	if (result > 0 && !daemon->drain.at)
		drain_fail_full(daemon->store);
	/* Retry on a timer: once the ring is full, no window starts and no notification comes. */
	if (result)
		retry_later(&daemon->drain);
	else
		daemon->drain = (struct retry){};
	return MIN(loaded, 0);
}

/* Runs in the worker. Returns -EWOULDBLOCK if another command has locked output/. */
static int worker_main(const struct daemon *daemon)
{
	const struct load_options *load = &daemon->options.load;
	struct process_counts counts = {};
	int lock, err;

	stop_release_signals();
	sigprocmask(SIG_SETMASK, &daemon->old_mask, NULL);
	lock = journal_try_lock_output(daemon->store);
	if (lock < 0)
		return lock;
	copies_use(daemon->store, load->images);
	err = become_idle_priority() ?: process_new_traces(daemon->store, load, &counts);
	return err ?: fold_profiles(daemon->store, load);
}

static void start_worker(struct daemon *daemon)
{
	pid_t worker = fork_tied_to_parent();

	if (!worker)
		_exit(-worker_main(daemon));
	daemon->worker = MAX(worker, 0);
	retry_after(&daemon->work, worker < 0 ? FAILURE_PAUSE_SECONDS : BATTERY_CHECK_SECONDS);
}

/* @flags is 0 if the daemon has just killed the worker, and WNOHANG otherwise. */
static void reap_worker(struct daemon *daemon, int flags)
{
	int status;

	if (!daemon->worker || waitpid(daemon->worker, &status, flags) <= 0)
		return;
	daemon->worker = 0;
	daemon->work = (struct retry){};
	if (!status)
		daemon->nr_unfolded = fold_count_profiles(daemon->store);
	else if (WIFEXITED(status) ? WEXITSTATUS(status) != EWOULDBLOCK : flags == WNOHANG)
		retry_after(&daemon->work, FAILURE_PAUSE_SECONDS);
	/* The worker may have freed space in trace/, so retry a pending drain now. */
	if (daemon->drain.at)
		daemon->drain.at = g_get_monotonic_time();
}

static void stop_worker(struct daemon *daemon)
{
	if (daemon->worker)
		kill(daemon->worker, SIGKILL);
	reap_worker(daemon, 0);
}

/* Profiles count as work only if there are more of them than the last fold left behind. */
static bool has_work(struct daemon *daemon)
{
	unsigned int nr_foldable = fold_count_profiles(daemon->store);

	daemon->nr_unfolded = MIN(daemon->nr_unfolded, nr_foldable);
	return nr_foldable > MAX(daemon->nr_unfolded, 1) || process_count_new_traces(daemon->store);
}

static int schedule_work(struct daemon *daemon)
{
	bool due = retry_is_due(&daemon->work);
	struct cpu_times now;
	int err;

	if (daemon->worker && due) {
		retry_after(&daemon->work, BATTERY_CHECK_SECONDS);
		if (on_battery(POWER_SUPPLY_DIR))
			stop_worker(daemon);
	}
	if (daemon->worker || (daemon->work.at && !due))
		return 0;
	if (!has_work(daemon)) {
		daemon->work = (struct retry){};
		return 0;
	}

	/* Measure the spare CPU time over the pause that has just ended. */
	err = cpu_times_read(&now);
	if (err)
		return err;
	if (daemon->work.at && !on_battery(POWER_SUPPLY_DIR) &&
	    cpu_spare_percent(&daemon->times, &now) >= daemon->options.idle_percent)
		start_worker(daemon);
	else
		retry_later(&daemon->work);
	daemon->times = now;
	return 0;
}

static int schedule_expiry(const struct daemon *daemon)
{
	struct itimerspec timer = {};
	s64 next = INT64_MAX;

	/* If a report cannot be removed, report_expire() prints an error and we carry on. */
	report_expire(daemon->store, &next);
	if (next != INT64_MAX)
		timer.it_value.tv_sec = next;
	if (timerfd_settime(daemon->fds[FD_EXPIRY].fd, TFD_TIMER_ABSTIME, &timer, NULL))
		return fail_errno("timerfd_settime");
	return 0;
}

/*
 * Opens the data directory and adds its inotify watches. This is repeated after every wakeup, so
 * that the daemon recreates the directory if someone removes it.
 */
static int watch_store(struct daemon *daemon)
{
	static const struct {
		const char *dir;
		u32 events;
	} watches[] = {
		{ TRACE_DIR, IN_MOVED_TO },
		{ OUTPUT_DIR, IN_MOVED_TO },
		{ REPORT_DIR, IN_MOVED_TO },
		{ STATE_DIR, IN_ATTRIB },
	};
	int err;

	store_close(daemon->store);
	err = store_open(daemon->options.data_dir, &daemon->store);
	for (size_t i = 0; i < ARRAY_SIZE(watches) && !err; i++) {
		g_autofree char *path = store_path(daemon->store, watches[i].dir);

		if (inotify_add_watch(daemon->fds[FD_FILES].fd, path, watches[i].events) < 0)
			err = fail_errno("cannot watch %s", path);
	}
	return err;
}

/*
 * Most inotify events only wake the main loop, which then looks for work. An event on the lock
 * file of output/ means that a command is waiting for that lock, so the worker is stopped.
 */
static void read_file_events(struct daemon *daemon)
{
	_Alignas(struct inotify_event) char buffer[4096];
	const struct inotify_event *event;
	ssize_t size;

	while ((size = read(daemon->fds[FD_FILES].fd, buffer, sizeof(buffer))) > 0) {
		for (char *at = buffer; at < buffer + size; at += sizeof(*event) + event->len) {
			event = (const void *)at;
			if (event->len && !strcmp(event->name, OUTPUT_LOCK_NAME))
				stop_worker(daemon);
			if (event->len && g_str_has_suffix(event->name, PROFILE_SUFFIX))
				daemon->uploader.has_work = true;
		}
	}
}

static void check_worker(struct daemon *daemon)
{
	struct signalfd_siginfo info;

	while (read(daemon->fds[FD_WORKER].fd, &info, sizeof(info)) > 0)
		;
	reap_worker(daemon, WNOHANG);
}

static int wait_for_events(struct daemon *daemon)
{
	s64 until = MIN(daemon->drain.at ?: INT64_MAX, daemon->work.at ?: INT64_MAX);
	int timeout = -1;

	until = MIN(until, daemon->upload_at ?: INT64_MAX);
	if (until != INT64_MAX)
		timeout = MAX(until - g_get_monotonic_time(), 0) / 1000 + 1;
	if (poll(daemon->fds, NR_FDS, timeout) < 0 && errno != EINTR)
		return fail_errno("poll");
	check_worker(daemon);
	read_file_events(daemon);
	return 0;
}

static int main_loop(struct daemon *daemon)
{
	int err = drain_if_loaded(daemon);

	while (!err && !stop_requested()) {
		trace_copier_update(&daemon->copier, daemon->store, daemon->options.load.images);
		err = schedule_work(daemon) ?: schedule_expiry(daemon);
		daemon->upload_at = daemon->worker ?
					    0 :
					    uploader_update(&daemon->uploader, daemon->store,
							    &daemon->options.load);
		err = err ?: wait_for_events(daemon) ?: watch_store(daemon);
		if (!err && (daemon->fds[FD_MODULE].revents || retry_is_due(&daemon->drain)))
			err = drain_if_loaded(daemon);
	}
	stop_worker(daemon);
	uploader_stop(&daemon->uploader);
	trace_copier_stop(&daemon->copier);
	return err;
}

static int open_events(struct daemon *daemon)
{
	struct pollfd *fds = daemon->fds;
	sigset_t signals;
	int err;

	fds[FD_STOP].fd = stop_catch_signals();
	err = MIN(fds[FD_STOP].fd, 0) ?: module_watch_open(&daemon->watch);
	if (err)
		return err;
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, &daemon->old_mask);

	fds[FD_MODULE].fd = module_watch_fd(daemon->watch);
	fds[FD_WORKER].fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	fds[FD_FILES].fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	/* CLOCK_REALTIME_ALARM is avoided because it would wake a suspended machine. */
	fds[FD_EXPIRY].fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC);
	for (int i = 0; i < NR_FDS; i++) {
		if (fds[i].fd < 0)
			return fail_errno("cannot wait for events");
		fds[i].events = POLLIN;
	}
	return 0;
}

int daemon_run(const struct daemon_options *options)
{
	struct daemon daemon = {
		.options = *options,
		.uploader = { options->upload_url, options->upload_period, .has_work = true },
	};
	int lock, err;

	daemon.options.load.progress = false;
	/* Each decoding thread costs memory, and nobody is waiting for the result. */
	daemon.options.load.jobs = options->load.jobs ?: 1;

	err = open_events(&daemon) ?: watch_store(&daemon);
	lock = err ?: journal_lock_daemon(daemon.store);
	if (lock >= 0)
		options->started(daemon.store);
	err = lock < 0 ? lock : main_loop(&daemon);
	journal_unlock(lock);
	module_watch_close(daemon.watch);
	store_close(daemon.store);
	return err;
}
