/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The steps that take a window from the module's ring to a report, as the commands "once",
 * "drain", "process", "report", "upload" and "reset" run them. Each function opens the data
 * directory and takes the locks that it needs, so it may run beside the daemon or another command.
 */
#ifndef SERVICE_PIPELINE_H
#define SERVICE_PIPELINE_H

#include "service/upload.h"

struct pipeline_options {
	struct load_options load;
	bool with_traces; /* a report also has the held traces */
	bool only_new; /* a report has only what no earlier such report had */
	struct upload upload;
};

/* Tells the caller of progress. A @name is a path relative to the data directory. */
struct pipeline_callbacks {
	/*
	 * The locks have been taken, and the work is about to begin. May be NULL, and is
	 * not called by pipeline_drain().
	 */
	void (*started)(const struct store *store);
	/* Needed by pipeline_trace_once() and pipeline_drain(). */
	void (*trace_stored)(const struct store *store, const char *name);
	/* Needed by pipeline_report(). */
	void (*report_created)(const struct store *store, const char *uuid, const char *name);
};

/* In the functions below, @data_dir is as for store_open(). */

/* Moves the ring's windows to trace/. Returns how many files it stored, or a negative errno. */
int pipeline_drain(const char *data_dir, const struct pipeline_callbacks *callbacks);
/* Like pipeline_drain(), but also records one new window, and stores it last. */
int pipeline_trace_once(const char *data_dir, const struct pipeline_callbacks *callbacks);

/* Decodes the held traces and the new trace files. Fails if a new file yields no profile. */
int pipeline_process(const char *data_dir, const struct pipeline_options *options,
		     const struct pipeline_callbacks *callbacks);
/*
 * Removes expired reports, drains, decodes and creates a report. If the ring cannot be drained,
 * the report is still created, but the function fails.
 */
int pipeline_report(const char *data_dir, const struct pipeline_options *options,
		    const struct pipeline_callbacks *callbacks);

/* Drains and decodes as for a report, and uploads. Returns how many reports it sent, or an error. */
int pipeline_upload(const char *data_dir, const struct pipeline_options *options);

/* Discards the ring's windows, if the caller may, and removes trace files, profiles and reports. */
int pipeline_reset(const char *data_dir);

#endif /* SERVICE_PIPELINE_H */
