/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a recording into a trace file from start to end, for "record", "profile" and "doctor". */
#ifndef SERVICE_RECORDING_H
#define SERVICE_RECORDING_H

#include <sys/types.h>

#include "kernel/module.h"
#include "store/flight_recorder.h"

/* The name of the trace file, where the user has chosen at most its directory. */
#define RECORDING_FILE "raw.etmtrace"

/* What the module has begun to record. The strings are valid during the callback only. */
struct recording_info {
	const char *file_name; /* of the first trace file, or "standard output" */
	const char *filter; /* the regex of the attached filter, or NULL */
	enum profcollect_provider provider;
	/* These two are set for the sampling provider only. */
	enum profcollect_event event;
	u64 frequency;
};

struct recording_result {
	u64 size; /* bytes written, in all files */
	u64 nr_windows;
	bool reached_max_size;
};

struct recording {
	/* "-" is standard output. NULL is RECORDING_FILE in a new temporary directory. */
	const char *path;
	struct trace_limits limits;
	struct module_recording settings; /* the exit of @settings.pid ends the recording */
	u64 duration_ms; /* 0 for no limit */
	u64 last_size; /* unless 0, only this much of the latest trace is kept, in memory */
	/* Where to store the windows that are already in the ring; as for store_open(). */
	const char *data_dir;
	/* A command to launch once recording has started, or NULL. Its exit ends the recording. */
	char **command;
	/* Record only @command and its descendants, instead of every process. */
	bool only_command;
	/* Continue in a child process. The calling process exits once the recording has started. */
	bool background;
	/* Restore the handling of signals at the end, so that a later signal kills the process. */
	bool restore_signals;

	/* Called once recording has started, before launching @command or leaving the terminal. */
	void (*started)(void *context, const struct recording_info *info);
	/* Called when the recording is over, even after an error, if @started was. May be NULL. */
	void (*ended)(void *context, const struct recording_result *result);
	snapshot_fn wrote_snapshot; /* needed with @last_size */
	void *context;

	pid_t command_pid; /* set by recording_run() */
};

/*
 * Records until the duration is over, the size limit is reached, the process exits, or SIGINT,
 * SIGTERM or SIGHUP arrives. Catches those signals, and blocks SIGPIPE and SIGXFSZ.
 */
int recording_run(struct recording *recording);

/* Creates a directory under $TMPDIR. Returns its path for the caller to free, or NULL. */
char *recording_make_temp_dir(void);

#endif /* SERVICE_RECORDING_H */
