/* SPDX-License-Identifier: GPL-2.0 */
/* Gathers the state of the module and of the data directory, for "status". */
#ifndef SERVICE_STATUS_H
#define SERVICE_STATUS_H

#include "kernel/module.h"

enum stored_kind {
	STORED_TRACES,
	STORED_HELD_TRACES,
	STORED_PROFILES,
	STORED_REPORTS,
	NR_STORED_KINDS,
};

struct stored_files {
	unsigned int count;
	u64 bytes;
};

struct status {
	bool module_loaded;
	bool has_module; /* the module answered, so the next four fields are valid */
	struct module_status module;
	u64 ring_limit; /* the lower of the knobs ring_limit and max_trace_limit */
	u64 trace_limit; /* the knob max_trace_limit */
	GArray *counters; /* struct knob */

	char *data_dir; /* its absolute path */
	bool has_files; /* @files is valid; a missing data directory counts as empty */
	struct stored_files files[NR_STORED_KINDS];
};

/*
 * Fills in as much of @status as possible, and fails if either the module or the data directory
 * could not be read. @data_dir is as for store_open(). Call status_clear() even after a failure.
 */
int status_gather(const char *data_dir, struct status *status);
void status_clear(struct status *status);

/* Whether the trace files exceed max_trace_limit, so that new windows wait in the ring. */
bool status_storage_exhausted(const struct status *status);

#endif /* SERVICE_STATUS_H */
