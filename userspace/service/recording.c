// SPDX-License-Identifier: GPL-2.0
#include "service/recording.h"

#include <sys/wait.h>

#include "kernel/knobs.h"
#include "service/background.h"
#include "store/recorder.h"

/* The state of one call of recording_run(). */
struct run {
	struct recording *recording;
	struct recorder recorder;
	struct trace_writer writer;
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

static void set_signal_mask(void *mask)
{
	sigprocmask(SIG_SETMASK, mask, NULL);
}

static int launch_command(struct run *run)
{
	struct recorder *recorder = &run->recorder;
	g_autoptr(GError) error = NULL;

	if (!g_spawn_async(NULL, run->recording->command, NULL,
			   G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
				   G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
			   set_signal_mask, &recorder->old_mask, &recorder->child, &error))
		return fail(ENOENT, "%s", error->message);
	run->recording->command_pid = recorder->child;
	return 0;
}

static void warn_unless_command_succeeded(const struct run *run)
{
	const char *name = run->recording->command[0];
	int status = run->recorder.child_status;

	if (run->recorder.child)
		pr_warn("%s is still running, as process %d", name, run->recorder.child);
	else if (status)
		pr_warn("%s ended with %s %d", name, WIFEXITED(status) ? "status" : "signal",
			WEXITSTATUS(status) ?: WTERMSIG(status));
}

/* Does everything between the start of the module's recording and the cleanup. */
static int write_windows(struct run *run)
{
	const struct recording *recording = run->recording;
	int err = 0;

	notify_started(run);
	if (recording->background)
		err = background_detach(run->parent_pipe);
	if (!err && recording->command)
		err = launch_command(run);
	err = err ?: recorder_run(&run->recorder, &run->writer);
	if (recording->command)
		warn_unless_command_succeeded(run);
	notify_ended(run);
	return err;
}

static int record_to(struct recording *recording, const char *path)
{
	struct run run = {
		.recording = recording,
		.recorder.how = recording->settings,
		.recorder.data_dir = recording->data_dir,
		.recorder.duration_ms = recording->duration_ms,
	};
	int err;

	if (recording->background) {
		run.parent_pipe = background_fork();
		if (run.parent_pipe < 0)
			return run.parent_pipe;
	}
	err = trace_writer_open(&run.writer, path, &recording->limits);
	if (!err) {
		err = recorder_start(&run.recorder) ?: write_windows(&run);
		recorder_close(&run.recorder);
		if (recording->restore_signals)
			set_signal_mask(&run.recorder.old_mask);
	}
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
