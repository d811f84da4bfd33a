/* SPDX-License-Identifier: GPL-2.0 */
/* Kills a process at a chosen system call. The guest tests use this file too. */
#ifndef UNIT_KILLER_H
#define UNIT_KILLER_H

#include <stdbool.h>

enum victim {
	KILL_ALL, /* the process that makes the call, and the top process */
	KILL_CALLER, /* only the process that makes the call, which may be a descendant */
};

/*
 * Runs @fn in a new process under ptrace, with its output discarded. Counts, from 0, the system
 * calls of that process and its descendants, and sends SIGKILL to @victim on entry to call number
 * @call. Waits for all the processes to end, and returns false if they made too few calls to be
 * killed. The caller must have no other child process.
 */
bool run_killed_at(void (*fn)(const void *context), const void *context, unsigned int call,
		   enum victim victim);
/*
 * Like run_killed_at(), but call number 0 is the first call that names @path or a file under @path.
 * This skips a new program's start-up: hundreds of calls, whose number varies under ASan.
 */
bool run_killed_at_from(const char *path, void (*fn)(const void *context), const void *context,
			unsigned int call, enum victim victim);

#endif /* UNIT_KILLER_H */
