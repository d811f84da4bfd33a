/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a test case so that neither a failure nor a hang affects the cases that follow. */
#ifndef SELFTESTS_ISOLATE_H
#define SELFTESTS_ISOLATE_H

/*
 * Calls @fn in a child process, in an empty directory, with the module unloaded and no data
 * directory. When @fn returns, or after scale_timeout(@timeout) seconds, kills every process that
 * the case started, undoes its changes to the board, and prints how long the case took.
 *
 * Returns @fn's result, which is a kselftest exit code. Returns 1 if the case timed out, died, or
 * left a CoreSight device enabled. Exits with status 1 if the board cannot be restored.
 */
int isolate_case(const char *name, int timeout, int (*fn)(void *data), void *data);

/* Returns what the kernel has logged since the current case started. */
const char *kernel_log_of_case(void);

#endif /* SELFTESTS_ISOLATE_H */
