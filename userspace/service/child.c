// SPDX-License-Identifier: GPL-2.0
#include "service/child.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static G_NORETURN void run_command(char **command, bool spare_stdout, int socket)
{
	char go;

	if (spare_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	/* The end of the stream means that the parent has died. */
	if (read(socket, &go, 1) == 1) {
		execvp(command[0], command);
		send(socket, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(127);
}

static void allow_exec(const struct child *child)
{
	send(child->socket, "", 1, MSG_NOSIGNAL);
}

/* Waits until the exec has closed the child's end of the socket, or has failed. */
static int check_exec(struct child *child)
{
	int err = 0;

	recv(child->socket, &err, sizeof(err), 0);
	close(child->socket);
	child->socket = -1;
	return err ? fail(err, "cannot run %s: %s", child->name, g_strerror(err)) : 0;
}

static int run_to_exec(struct child *child)
{
	int status;

	allow_exec(child);
	while (waitpid(child->pid, &status, 0) > 0 && WIFSTOPPED(status)) {
		int event = status >> 16;

		if (event == PTRACE_EVENT_EXEC)
			return check_exec(child);
		ptrace(PTRACE_CONT, child->pid, 0L, event ? 0L : (long)WSTOPSIG(status));
	}
	child->pid = 0;
	return check_exec(child) ?: fail(ECHILD, "%s was killed before it started", child->name);
}

int child_start(struct child *child, char **command, bool spare_stdout)
{
	int ends[2];
	pid_t pid;

	*child = (struct child){ .name = command[0] };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno("cannot run %s", child->name);
	pid = fork();
	if (!pid) {
		close(ends[0]);
		run_command(command, spare_stdout, ends[1]);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return fail_errno("cannot run %s", child->name);
	}
	child->pid = pid;
	child->socket = ends[0];
	/* If we inherited an ignored SIGCHLD, the child's status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	if (ptrace(PTRACE_SEIZE, pid, 0L, (long)(PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL)))
		return 0;
	return run_to_exec(child);
}

int child_release(struct child *child)
{
	int err = 0;

	if (child->socket >= 0) {
		allow_exec(child);
		err = check_exec(child);
	} else {
		/* This fails only if the child has been killed, which ends the recording. */
		ptrace(PTRACE_DETACH, child->pid, 0L, 0L);
	}
	child->released = !err;
	return err;
}

static void warn_unless_succeeded(const struct child *child)
{
	int status = 0;

	if (!waitpid(child->pid, &status, WNOHANG))
		pr_warn("%s is still running, as process %d", child->name, child->pid);
	else if (status)
		pr_warn("%s ended with %s %d", child->name, WIFEXITED(status) ? "status" : "signal",
			WEXITSTATUS(status) ?: WTERMSIG(status));
}

void child_close(struct child *child)
{
	if (!child->pid)
		return;
	if (child->released) {
		warn_unless_succeeded(child);
		return;
	}
	kill(child->pid, SIGKILL);
	waitpid(child->pid, NULL, 0);
	if (child->socket >= 0)
		close(child->socket);
}
