/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs the COMMAND of "record" and "profile". The child is stopped between its exec and its first
 * instruction while the recording starts, so the recording has all of the command and none of the
 * code that launched it. Where ptrace is not allowed, the child waits just before its exec instead.
 */
#ifndef SERVICE_CHILD_H
#define SERVICE_CHILD_H

#include <sys/types.h>

#include "util/util.h"

struct child {
	const char *name;
	pid_t pid; /* 0 if there is no child */
	bool released;
	/* Until the child has made its exec, a socket that lets it go on and returns its errno. */
	int socket;
};

/*
 * Starts @command, and holds it. With @spare_stdout, its standard output goes to our standard
 * error. Call child_close() even after a failure.
 */
int child_start(struct child *child, char **command, bool spare_stdout);
/* Lets the command run. */
int child_release(struct child *child);
/*
 * Kills a child that was never released. Otherwise warns if the command failed or is still running.
 * Does nothing for a zeroed @child.
 */
void child_close(struct child *child);

#endif /* SERVICE_CHILD_H */
