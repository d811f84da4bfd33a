// SPDX-License-Identifier: GPL-2.0
#include "store/recorder.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "etmtrace/record.h"
#include "kernel/knobs.h"
#include "store/drain.h"
#include "util/stop.h"

/* After this many periods with no window, ask the module whether the recording is still running. */
#define OVERDUE_PERIODS 3

/* The ring frees records only in order, so older windows go to trace/ first. */
static int drain_older_windows(struct recorder *recorder, u64 end)
{
	struct store *store;
	int err;

	if (recorder->status.ring_first >= end)
		return 0;
	err = store_open(recorder->data_dir, &store);
	if (err)
		return err;
	err = drain_up_to(store, recorder->module, end);
	store_close(store);
	return err;
}

static int refresh_status(struct recorder *recorder)
{
	module_status_clear(&recorder->status);
	return module_status(recorder->module, &recorder->status);
}

static int watch_process(struct recorder *recorder)
{
	pid_t pid = recorder->awaited;

	recorder->pidfd = pid ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
	if (!pid || recorder->pidfd >= 0)
		return 0;
	/* Which of the two errors a thread gets depends on the version of Linux. */
	if (errno == EINVAL || errno == ENOENT)
		return fail(ESRCH, "%d is the ID of a thread: give the ID of its process", pid);
	return fail_errno("cannot record process %d", pid);
}

static int catch_snapshot_requests(struct recorder *recorder)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR2);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	recorder->snapshot_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	return recorder->snapshot_fd < 0 ? fail_errno("cannot wait for SIGUSR2") : 0;
}

static bool traces_kernel(const struct recorder *recorder)
{
	g_autoptr(GArray) knobs = NULL;

	if (recorder->how.scope)
		return recorder->how.scope & PROFCOLLECT_SCOPE_KERNEL;
	if ((recorder->how.provider ?: recorder->status.provider) != PROFCOLLECT_PROVIDER_ETM ||
	    knobs_list(&knobs))
		return false;
	/* The module of an earlier release, which an upgrade leaves loaded, lacks this knob. */
	for (guint i = 0; i < knobs->len; i++)
		if (!strcmp(g_array_index(knobs, struct knob, i).name, "trace_scope"))
			return strcmp(g_array_index(knobs, struct knob, i).value, "user") != 0;
	return false;
}

int recorder_start(struct recorder *recorder)
{
	int err = watch_process(recorder) ?: module_open(&recorder->module);

	recorder->snapshot_fd = -1;
	if (!err && recorder->flight)
		err = catch_snapshot_requests(recorder);
	err = err ?: module_claim(recorder->module);
	err = err ?: module_watch_open(&recorder->watch);
	err = err ?: MIN(module_watch_rearm(recorder->watch), 0);
	/* Drain before the start to make room, and after it for a window that was in progress. */
	err = err ?: refresh_status(recorder);
	err = err ?: drain_older_windows(recorder, recorder->status.ring_next);
	err = err ?: refresh_status(recorder);
	if (!err && traces_kernel(recorder))
		err = text_fetcher_prefetch(recorder->status.instance);
	if (err)
		return err;
	/* Until here there was nothing to finish, so a signal could simply kill the process. */
	recorder->stop_fd = stop_catch_signals();
	err = MIN(recorder->stop_fd, 0);
	err = err ?: module_record_start(recorder->module, &recorder->how, &recorder->next_seq);
	return err ?: drain_older_windows(recorder, recorder->next_seq);
}

struct write_pass {
	struct recorder *recorder;
	struct trace_writer *writer;
	u64 end; /* the sequence number at which to stop */
	u64 last; /* the last record of the last whole window */
};

static int write_record(void *context, const struct profcollect_record *record, size_t size)
{
	struct write_pass *pass = context;
	int err = 0;

	if (record_seq(record) >= pass->end)
		return 1;
	if (pass->recorder->flight)
		flight_recorder_add(pass->recorder->flight, record);
	else
		err = trace_writer_add(pass->writer, record, size);
	if (!err && record_ends_window(record))
		pass->last = record_seq(record);
	return err;
}

/*
 * Writes the windows before @end, and frees them. Unwritten windows stay in the
 * ring for a drain.
 */
static int write_windows(struct recorder *recorder, struct trace_writer *writer, u64 end)
{
	struct write_pass pass = { recorder, writer, end, 0 };
	int err = module_read(recorder->module, recorder->next_seq, write_record, &pass);
	int ack_err = 0;

	if (pass.last) {
		ack_err = recorder->flight ? 0 : trace_writer_sync(writer);
		ack_err =
			ack_err ?:
				  module_ack(recorder->module, recorder->status.instance, pass.last);
		recorder->next_seq = pass.last + 1;
	}
	return MIN(err, 0) ?: ack_err;
}

/* Returns 1 if the recording should stop, 0 if it should continue, or a negative errno. */
static int wait_for_window(struct recorder *recorder, s64 deadline)
{
	struct pollfd fds[] = {
		{ module_watch_fd(recorder->watch), POLLIN, 0 },
		{ recorder->stop_fd, POLLIN, 0 },
		{ recorder->pidfd, POLLIN, 0 },
		{ recorder->snapshot_fd, POLLIN, 0 },
	};
	s64 left = (deadline - g_get_monotonic_time()) / 1000 + 1;
	int ready = poll(fds, ARRAY_SIZE(fds),
			 CLAMP(left, 0, OVERDUE_PERIODS * (s64)recorder->how.period_ms));
	struct signalfd_siginfo request;
	int err;

	if (ready < 0 && errno != EINTR)
		return fail_errno("poll");
	if (fds[3].revents && read(recorder->snapshot_fd, &request, sizeof(request)) > 0)
		flight_recorder_request_snapshot(recorder->flight);
	if (stop_requested() || fds[2].revents || g_get_monotonic_time() >= deadline)
		return 1;
	if (ready)
		return MIN(module_watch_rearm(recorder->watch), 0);
	err = refresh_status(recorder);
	return err ?: !recorder->status.recording;
}

static int record_until_end(struct recorder *recorder, struct trace_writer *writer)
{
	u64 duration = MIN(recorder->duration_ms ?: UINT64_MAX, INT64_MAX / 2000) * 1000;
	s64 deadline = g_get_monotonic_time() + (s64)duration;
	u64 end = UINT64_MAX;
	int result = 0;

	while (!result && !writer->full)
		result = wait_for_window(recorder, deadline) ?:
							       write_windows(recorder, writer, end);
	if (result < 0)
		return result;
	result = module_record_stop(recorder->module, &end);
	return write_windows(recorder, writer, end) ?: result;
}

int recorder_run(struct recorder *recorder, struct trace_writer *writer)
{
	int err = record_until_end(recorder, writer);

	/* After an error, the trace that led up to it is still worth having. */
	return (recorder->flight ? flight_recorder_write(recorder->flight, writer) : 0) ?: err;
}

void recorder_close(struct recorder *recorder)
{
	/* Closing the socket ends a recording that is still running. */
	g_clear_pointer(&recorder->module, module_close);
	g_clear_pointer(&recorder->watch, module_watch_close);
	module_status_clear(&recorder->status);
	if (recorder->pidfd >= 0)
		close(recorder->pidfd);
	if (recorder->snapshot_fd >= 0)
		close(recorder->snapshot_fd);
}
