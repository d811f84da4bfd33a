// SPDX-License-Identifier: GPL-2.0
#include "killer.h"

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACE_OPTIONS                                                                            \
	(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | \
	 PTRACE_O_EXITKILL)
#define SYSCALL_STOP (SIGTRAP | 0x80)

/* LeakSanitizer stops a process's threads with ptrace, so it cannot check a traced process. */
static void disable_leak_checks_after_exec(void)
{
	char *options;

	if (asprintf(&options, "%s:detect_leaks=0", getenv("ASAN_OPTIONS") ?: "") < 0 ||
	    setenv("ASAN_OPTIONS", options, true))
		err(EXIT_FAILURE, "cannot set ASAN_OPTIONS");
	free(options);
}

static pid_t start_traced_child(void (*fn)(const void *context), const void *context)
{
	pid_t child;
	int null;

	fflush(NULL);
	child = fork();
	if (!child) {
		null = open("/dev/null", O_WRONLY | O_CLOEXEC);
		if (null < 0)
			err(EXIT_FAILURE, "/dev/null");
		dup2(null, STDOUT_FILENO);
		dup2(null, STDERR_FILENO);
		disable_leak_checks_after_exec();
		if (!ptrace(PTRACE_TRACEME, 0, 0, 0) && !raise(SIGSTOP))
			fn(context);
		_exit(EXIT_SUCCESS);
	}
	if (child < 0 || waitpid(child, NULL, 0) < 0 ||
	    ptrace(PTRACE_SETOPTIONS, child, 0, TRACE_OPTIONS) ||
	    ptrace(PTRACE_SYSCALL, child, 0, 0))
		err(EXIT_FAILURE, "cannot trace a child");
	return child;
}

/* Whether the memory of @task at @address starts with the string @prefix. */
static bool points_to_prefix(pid_t task, unsigned long address, const char *prefix)
{
	char bytes[PATH_MAX];
	size_t size = strnlen(prefix, sizeof(bytes));
	struct iovec local = { bytes, size }, remote = { (void *)address, size };

	return process_vm_readv(task, &local, 1, &remote, 1, 0) == (ssize_t)size &&
	       !memcmp(bytes, prefix, size);
}

/*
 * Whether @task has stopped on entry to a system call that is counted. No call is counted while
 * *@awaited_path is set. The first call that names that path clears the pointer.
 */
static bool is_counted_call(pid_t task, const char **awaited_path)
{
	struct __ptrace_syscall_info info = {};

	ptrace(PTRACE_GET_SYSCALL_INFO, task, sizeof(info), &info);
	if (info.op != PTRACE_SYSCALL_INFO_ENTRY)
		return false;
	/* A path is the first argument, as in mkdir(), or the second, as in openat(). */
	for (int i = 0; i < 2 && *awaited_path; i++)
		if (points_to_prefix(task, info.entry.args[i], *awaited_path))
			*awaited_path = NULL;
	return !*awaited_path;
}

bool run_killed_at_from(const char *path, void (*fn)(const void *context), const void *context,
			unsigned int call, enum victim victim)
{
	pid_t top = start_traced_child(fn, context), task;
	unsigned int calls = 0;
	int status;

	while ((task = waitpid(-1, &status, __WALL)) > 0) {
		long stop = WIFSTOPPED(status) ? WSTOPSIG(status) : 0;

		if (stop == SYSCALL_STOP && is_counted_call(task, &path) && calls++ == call) {
			if (victim == KILL_ALL)
				kill(top, SIGKILL);
			kill(task, SIGKILL);
		} else if (stop) {
			bool caused_by_tracing = stop == SYSCALL_STOP || stop == SIGTRAP ||
						 stop == SIGSTOP;

			ptrace(PTRACE_SYSCALL, task, 0, caused_by_tracing ? 0 : stop);
		}
	}
	return calls > call;
}

bool run_killed_at(void (*fn)(const void *context), const void *context, unsigned int call,
		   enum victim victim)
{
	return run_killed_at_from(NULL, fn, context, call, victim);
}
