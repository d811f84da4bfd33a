/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Moves the process to the background in two steps, so that errors during its start-up still
 * reach the terminal and the exit status.
 */
#ifndef SERVICE_BACKGROUND_H
#define SERVICE_BACKGROUND_H

/*
 * Forks, and returns in the child only, with a descriptor for background_detach(). The parent
 * exits with status 0 when the child calls that function, or with status 1 if the child exits
 * first. Returns a negative errno if there is no child.
 */
int background_fork(void);

/* Redirects the standard streams to /dev/null and messages to syslog, and lets the parent exit. */
int background_detach(int parent_pipe);

#endif /* SERVICE_BACKGROUND_H */
