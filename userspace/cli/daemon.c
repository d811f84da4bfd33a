// SPDX-License-Identifier: GPL-2.0
/*
 * The service. It drains in its own process, and decodes in a worker that it may
 * kill at any moment, since every change to the data directory is journalled.
 * With nothing to do it has no timer but that of the oldest report.
 */
#include <poll.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/decode_options.h"
#include "util/machine.h"
#include "store/drain.h"
#include "store/journal.h"
#include "store/process.h"
#include "store/report.h"

#define DEFAULT_IDLE_PERCENT 75
#define FIRST_PAUSE_SECONDS 1
#define LONGEST_PAUSE_SECONDS 64
/* A worker that fails will most likely fail again, after decoding as much again. */
#define FAILURE_PAUSE_SECONDS 600
#define BATTERY_CHECK_SECONDS 10

enum { FD_SIGNALS, FD_MODULE, FD_FILES, FD_EXPIRY, NR_FDS };

/* Something to try later, after a pause that doubles each time. */
struct retry {
	s64 at; /* monotonic microseconds; 0: not at all */
	unsigned int pause; /* seconds */
};

struct daemon {
	struct store *store;
	struct load_options options;
	int idle_percent;

	struct pollfd fds[NR_FDS];
	struct module_watch *watch;
	sigset_t old_mask;
	bool stopping;

	struct retry drain;
	struct retry work;
	struct cpu_times times; /* when work was last put off */
	pid_t worker;
	unsigned int unfoldable; /* profiles that the last worker had to leave apart */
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

/* Returns 1 if trace/ is full. */
static bool is_recording(void)
{
	struct module *module;
	bool recording = !module_open(&module) && module_is_recording(module);

	module_close(module);
	return recording;
}

static int drain_windows(const struct store *store)
{
	struct drain drain;
	int err;

	/* A recorder drains the ring itself, and leaves the rest to us if it dies. */
	if (is_recording())
		return -EBUSY;
	err = drain_begin(&drain, store);
	drain.may_make_room = true;
	err = err ?: drain_run(&drain) ?: drain.full;
	drain_end(&drain);
	return err;
}

static int serve_module(struct daemon *daemon)
{
	int loaded = module_watch_rearm(daemon->watch);
	int result = loaded > 0 ? drain_windows(daemon->store) : 0;

	if (result > 0 && !daemon->drain.at)
		drain_fail_full(daemon->store);
	/* A ring that fills meanwhile starts no window, so no notification would come. */
	if (result)
		retry_later(&daemon->drain);
	else
		daemon->drain = (struct retry){};
	return MIN(loaded, 0);
}

static int work(const struct daemon *daemon)
{
	struct process_counts counts = {};
	int lock, err;

	sigprocmask(SIG_SETMASK, &daemon->old_mask, NULL);
	lock = journal_try_lock_output(daemon->store);
	if (lock < 0)
		return lock;
	err = become_idle_priority() ?:
				       process_new_traces(daemon->store, &daemon->options, &counts);
	return err ?: process_fold_profiles(daemon->store, &daemon->options);
}

static void start_worker(struct daemon *daemon)
{
	pid_t worker = fork_tied_to_parent();

	if (!worker)
		_exit(-work(daemon));
	daemon->worker = MAX(worker, 0);
	retry_after(&daemon->work, worker < 0 ? FAILURE_PAUSE_SECONDS : BATTERY_CHECK_SECONDS);
}

static void reap_worker(struct daemon *daemon, int flags)
{
	int status;

	if (!daemon->worker || waitpid(daemon->worker, &status, flags) <= 0)
		return;
	daemon->worker = 0;
	daemon->work = (struct retry){};
	if (!status)
		daemon->unfoldable = process_count_foldable(daemon->store);
	else if (WIFEXITED(status) ? WEXITSTATUS(status) != EWOULDBLOCK : flags == WNOHANG)
		retry_after(&daemon->work, FAILURE_PAUSE_SECONDS);
	/* Room may have been made. */
	if (daemon->drain.at)
		daemon->drain.at = g_get_monotonic_time();
}

static void stop_worker(struct daemon *daemon)
{
	if (daemon->worker)
		kill(daemon->worker, SIGKILL);
	reap_worker(daemon, 0);
}

static bool has_work(struct daemon *daemon)
{
	unsigned int final = process_count_foldable(daemon->store);

	daemon->unfoldable = MIN(daemon->unfoldable, final);
	return final > MAX(daemon->unfoldable, 1) || process_count_new_traces(daemon->store);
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

	/* Idleness is judged over the pause that has just ended. */
	err = cpu_times_read(&now);
	if (err)
		return err;
	if (daemon->work.at && !on_battery(POWER_SUPPLY_DIR) &&
	    cpu_spare_percent(&daemon->times, &now) >= (unsigned int)daemon->idle_percent)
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

	/* A report that cannot be removed has been named, and is no reason to stop. */
	report_expire(daemon->store, &next);
	if (next != INT64_MAX)
		timer.it_value.tv_sec = next;
	if (timerfd_settime(daemon->fds[FD_EXPIRY].fd, TFD_TIMER_ABSTIME, &timer, NULL))
		return fail_errno("timerfd_settime");
	return 0;
}

/* Anew each time, so that the daemon carries on if someone removes the directory. */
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
	err = store_open(data_dir_option, &daemon->store);
	for (size_t i = 0; i < ARRAY_SIZE(watches) && !err; i++) {
		g_autofree char *path = store_path(daemon->store, watches[i].dir);

		if (inotify_add_watch(daemon->fds[FD_FILES].fd, path, watches[i].events) < 0)
			err = fail_errno("cannot watch %s", path);
	}
	return err;
}

/* Most events only say "look again". One says that a command is waiting for the worker. */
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
		}
	}
}

static void read_signals(struct daemon *daemon)
{
	struct signalfd_siginfo info;

	while (read(daemon->fds[FD_SIGNALS].fd, &info, sizeof(info)) > 0)
		daemon->stopping |= info.ssi_signo != SIGCHLD;
	reap_worker(daemon, WNOHANG);
}

static int sleep_until_needed(struct daemon *daemon)
{
	s64 until = MIN(daemon->drain.at ?: INT64_MAX, daemon->work.at ?: INT64_MAX);
	int timeout = -1;

	if (until != INT64_MAX)
		timeout = MAX(until - g_get_monotonic_time(), 0) / 1000 + 1;
	if (poll(daemon->fds, NR_FDS, timeout) < 0 && errno != EINTR)
		return fail_errno("poll");
	read_signals(daemon);
	read_file_events(daemon);
	return 0;
}

static int serve(struct daemon *daemon)
{
	int err = serve_module(daemon);

	while (!err && !daemon->stopping) {
		err = schedule_work(daemon) ?: schedule_expiry(daemon);
		err = err ?: sleep_until_needed(daemon) ?: watch_store(daemon);
		if (!err && (daemon->fds[FD_MODULE].revents || retry_is_due(&daemon->drain)))
			err = serve_module(daemon);
	}
	stop_worker(daemon);
	return err;
}

static int open_events(struct daemon *daemon)
{
	struct pollfd *fds = daemon->fds;
	sigset_t signals;
	int err;

	err = module_watch_open(&daemon->watch);
	if (err)
		return err;
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, &daemon->old_mask);

	fds[FD_MODULE].fd = module_watch_fd(daemon->watch);
	fds[FD_SIGNALS].fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	fds[FD_FILES].fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	/* Not the alarm clock, which would wake a sleeping machine. */
	fds[FD_EXPIRY].fd = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC);
	for (int i = 0; i < NR_FDS; i++) {
		if (fds[i].fd < 0)
			return fail_errno("cannot wait for events");
		fds[i].events = POLLIN;
	}
	return 0;
}

static int run_daemon(const struct command *command, int argc, char **argv)
{
	struct daemon daemon = { .idle_percent = DEFAULT_IDLE_PERCENT };
	const GOptionEntry options[] = {
		{ "idle-percent", 0, 0, G_OPTION_ARG_INT, &daemon.idle_percent,
		  "Process only while N% of CPU time is spare (" G_STRINGIFY(
			  DEFAULT_IDLE_PERCENT) ")",
		  "N" },
		{},
	};
	int status, lock, err;

	command_parse(command, argc, argv, 0, 0, options, decoding_options, NULL);
	if (daemon.idle_percent < 0 || daemon.idle_percent > 100)
		return command_misuse(command, "--idle-percent takes a number from 0 to 100");
	status = decoding_setup(command, &daemon.options);
	if (status)
		return status;
	daemon.options.progress = false;
	/* Each thread costs memory, and nobody is waiting. */
	daemon.options.jobs = daemon.options.jobs ?: 1;

	err = open_events(&daemon) ?: watch_store(&daemon);
	lock = err ?: journal_lock_daemon(daemon.store);
	if (lock >= 0) {
		store_print(daemon.store, "Data directory: ", "");
		fflush(stdout);
	}
	err = lock < 0 ? lock : serve(&daemon);
	journal_unlock(lock);
	module_watch_close(daemon.watch);
	store_close(daemon.store);
	images_free(daemon.options.images);
	return exit_status(err);
}

COMMAND(daemon, .name = "daemon", .group = GROUP_COLLECT,
	.summary = "Drain as windows end, and process when the machine is idle", .run = run_daemon);
