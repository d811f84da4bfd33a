// SPDX-License-Identifier: GPL-2.0
/*
 * usage: count-instructions [COMMAND...]
 *
 * Prints how many instructions all CPUs have executed since boot. With COMMAND, runs the command
 * and prints on stderr how many instructions all CPUs executed meanwhile.
 */
#include <err.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#include "counters.h"

static int run(char **command)
{
	int status;
	pid_t pid;

	if (posix_spawnp(&pid, command[0], NULL, NULL, command, environ))
		errx(127, "cannot run %s", command[0]);
	if (waitpid(pid, &status, 0) < 0)
		err(1, "cannot wait for %s", command[0]);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int argc, char **argv)
{
	const volatile struct cpu_counters *counters = counters_map();
	struct cpu_counters before = {}, after;
	int status = 0;

	if (!counters)
		errx(1, "needs root, on a board started with --count-instructions");
	if (argc > 1) {
		before = counters_sum(counters);
		status = run(argv + 1);
	}
	after = counters_sum(counters);
	fprintf(argc > 1 ? stderr : stdout, "%" PRIu64 " user %" PRIu64 " kernel\n",
		after.user - before.user, after.kernel - before.kernel);
	return status;
}
