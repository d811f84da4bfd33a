/* SPDX-License-Identifier: GPL-2.0 */
/* Checks whether this machine can trace: its kernel, the module, each CPU and a test capture. */
#ifndef SERVICE_DOCTOR_H
#define SERVICE_DOCTOR_H

#include "load/load.h"

enum finding {
	FINDING_PASSED,
	FINDING_FAILED,
	FINDING_NOTE, /* how to fix the last failure, or why a check was skipped */
};

/* @text is one line with no newline, and is valid during the call only. */
typedef void (*finding_fn)(enum finding finding, const char *text);

/*
 * Runs the checks in order, and passes each finding to @report as soon as it is known. The test
 * capture moves any windows that are already in the ring to @data_dir, which is as for
 * store_open(). Returns true if no check failed.
 */
bool doctor_run(const char *data_dir, const struct load_options *load, finding_fn report);

#endif /* SERVICE_DOCTOR_H */
