// SPDX-License-Identifier: GPL-2.0
#include "service/recording.h"

#include <signal.h>

#include "kernel/knobs.h"
#include "service/background.h"
#include "service/child.h"
#include "store/recorder.h"
#include "util/stop.h"

/* The state of one call of recording_run(). */
struct run {
	struct recording *recording;
	struct recorder recorder;
	struct trace_writer writer;
	struct child child;
	int parent_pipe; /* from background_fork() */
};

char *recording_make_temp_dir(void)
{
	g_autoptr(GError) error = NULL;
	char *dir = g_dir_make_tmp("profcollect-XXXXXX", &error);

	if (!dir)
		pr_err("%s; set TMPDIR, or choose where to write with -o", error->message);
	return dir;
}

static void notify_started(const struct run *run)
{
	const struct module_status *status = &run->recorder.status;
	const struct recording *recording = run->recording;
	struct recording_info info = {
		.file_name = run->writer.name,
		.filter = status->filter,
		.provider = recording->settings.provider ?: status->provider,
	};

	if (info.provider == PROFCOLLECT_PROVIDER_SAMPLING) {
		info.event = module_best_event(status);
		info.frequency = recording->settings.frequency;
		if (!info.frequency)
			knob_read_u64("sample_frequency", &info.frequency);
	}
	recording->started(recording->context, &info);
}

static void notify_ended(const struct run *run)
{
	const struct recording *recording = run->recording;
	const struct recording_result result = {
		.size = run->writer.size,
		.nr_windows = run->writer.nr_windows,
		.reached_max_size = run->writer.full,
	};

	if (recording->ended)
		recording->ended(recording->context, &result);
}

static int start_command(struct run *run, const char *path)
{
	struct recording *recording = run->recording;
	int err = child_start(&run->child, recording->command, !strcmp(path, "-"));

	recording->command_pid = run->child.pid;
	run->recorder.awaited = run->child.pid;
	if (recording->only_command)
		run->recorder.how.pid = run->child.pid;
	return err;
}

/* Does everything between the start of the module's recording and the cleanup. */
static int write_windows(struct run *run)
{
	const struct recording *recording = run->recording;
	int err = 0;

	notify_started(run);
	if (recording->command)
		err = child_release(&run->child);
	if (!err && recording->background)
		err = background_detach(run->parent_pipe);
	err = err ?: recorder_run(&run->recorder, &run->writer);
	notify_ended(run);
	return err;
}

static int run_recorder(struct run *run)
{
	sigset_t write_errors, old_mask;
	int err;

	/* Blocking these two makes write() fail with an error instead of killing the process. */
	sigemptyset(&write_errors);
	sigaddset(&write_errors, SIGPIPE);
	sigaddset(&write_errors, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &write_errors, &old_mask);
	err = recorder_start(&run->recorder) ?: write_windows(run);
	recorder_close(&run->recorder);
	if (run->recording->restore_signals) {
		stop_release_signals();
		sigprocmask(SIG_SETMASK, &old_mask, NULL);
	}
	return err;
}

static int record_to(struct recording *recording, const char *path)
{
	struct run run = {
		.recording = recording,
		.recorder.how = recording->settings,
		.recorder.data_dir = recording->data_dir,
		.recorder.duration_ms = recording->duration_ms,
		.recorder.awaited = (pid_t)recording->settings.pid,
	};
	int err;

	if (recording->background) {
		run.parent_pipe = background_fork();
		if (run.parent_pipe < 0)
			return run.parent_pipe;
	}
	err = trace_writer_open(&run.writer, path, &recording->limits);
	if (!err && recording->command)
		err = start_command(&run, path);
	if (recording->last_size)
		run.recorder.flight = flight_recorder_new(
			recording->last_size, path, recording->wrote_snapshot, recording->context);
	err = err ?: run_recorder(&run);
	flight_recorder_free(run.recorder.flight);
	child_close(&run.child);
	return trace_writer_close(&run.writer) ?: err;
}

int recording_run(struct recording *recording)
{
	g_autofree char *dir = NULL, *path = NULL;
	int err = module_require();

	if (err)
		return err;
	if (recording->path)
		return record_to(recording, recording->path);
	dir = recording_make_temp_dir();
	if (!dir)
		return -EIO;
	path = g_build_filename(dir, RECORDING_FILE, NULL);
	return record_to(recording, path);
}
