// SPDX-License-Identifier: GPL-2.0
#include "service/background.h"

#include <fcntl.h>
#include <syslog.h>
#include <unistd.h>

#include "util/util.h"

enum { READ_END, WRITE_END };

int background_fork(void)
{
	int ends[2];
	pid_t child;
	char started;

	child = pipe2(ends, O_CLOEXEC) ?: fork();
	if (child < 0)
		return fail_errno("cannot go to the background");
	if (child) {
		close(ends[WRITE_END]);
		exit(read(ends[READ_END], &started, 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	close(ends[READ_END]);
	setsid();
	return ends[WRITE_END];
}

static void print_to_syslog(const char *text)
{
	syslog(LOG_ERR, "%s", text);
}

int background_detach(int parent_pipe)
{
	int null = open("/dev/null", O_RDWR);

	if (null < 0)
		return fail_errno("/dev/null");
	g_set_printerr_handler(print_to_syslog);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	close(null);
	return write(parent_pipe, "", 1) < 0 ? fail_errno("cannot go to the background") : 0;
}
