/* SPDX-License-Identifier: GPL-2.0 */
/* Runs one recording in the module, and writes its windows to a trace file as they end. */
#ifndef STORE_RECORDER_H
#define STORE_RECORDER_H

#include <sys/types.h>

#include "kernel/module.h"
#include "store/flight_recorder.h"

struct recorder {
	/* Set by the caller. */
	struct module_recording how;
	const char *data_dir; /* for windows that were in the ring before; NULL for the default */
	u64 duration_ms; /* if 0, record until SIGINT, SIGTERM or SIGHUP */
	pid_t awaited; /* unless 0, a process whose exit ends the recording */
	/* Unless NULL, this takes the windows until the recording ends, and SIGUSR2 is caught. */
	struct flight_recorder *flight;

	struct module_status status; /* read at the start, and again if a window is overdue */
	struct module *module;
	struct module_watch *watch;
	int stop_fd; /* from stop_catch_signals() */
	int pidfd; /* of @awaited, or -1 */
	int snapshot_fd; /* a signalfd for SIGUSR2, or -1 */
	u64 next_seq; /* the first record that has not been written */
};

/*
 * Claims the ring, drains older windows to the data directory, and starts the
 * recording. Calls stop_catch_signals(). Call recorder_close() even after a
 * failure.
 */
int recorder_start(struct recorder *recorder);
/* Returns once the recording has ended and all its windows are written. */
int recorder_run(struct recorder *recorder, struct trace_writer *writer);
void recorder_close(struct recorder *recorder);

#endif /* STORE_RECORDER_H */
