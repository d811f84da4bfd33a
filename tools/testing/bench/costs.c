// SPDX-License-Identifier: GPL-2.0
/*
 * usage: costs exec|switch|work|trigger
 *
 * Runs on the board, and prints a count of the instructions that all CPUs execute: for each fork
 * and exec, for each context switch, for a fixed piece of work, or from an exec to tracing.
 */
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "tools/testing/board/counters.h"

#define EXECS 300
#define SWITCHES 2000
/* Enough iterations for perf, like the module, to empty its sample buffer several times. */
#define WORK 750000000

static const volatile struct cpu_counters *counters;

static void fork_and_exec(void)
{
	if (!fork())
		_exit(execl("/bin/true", "true", NULL));
	wait(NULL);
}

/*
 * Returns the lowest cost of @operation in @rounds tries. Timer ticks and the allocators' slow
 * paths can only add instructions, so the lowest count is the cost of the operation itself.
 */
static uint64_t lowest_cost(void (*operation)(void), int rounds)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < rounds; i++) {
		uint64_t start = counters_total(counters), cost;

		operation();
		cost = counters_total(counters) - start;
		least = cost < least ? cost : least;
	}
	return least;
}

static int request_pipe[2], reply_pipe[2];

static void send_and_receive(int to, int from)
{
	char byte = 0;

	if (write(to, &byte, 1) != 1 || read(from, &byte, 1) != 1)
		err(1, "pipe");
}

static void round_trip(void)
{
	send_and_receive(request_pipe[1], reply_pipe[0]);
}

static uint64_t context_switch_cost(void)
{
	uint64_t cost;
	pid_t partner;
	char byte;

	if (pipe(request_pipe) || pipe(reply_pipe))
		err(1, "pipe");
	partner = fork();
	if (!partner && read(request_pipe[0], &byte, 1))
		for (;;)
			send_and_receive(reply_pipe[1], request_pipe[0]);
	cost = lowest_cost(round_trip, SWITCHES) / 2;
	kill(partner, SIGKILL);
	wait(NULL);
	return cost;
}

static __attribute__((noinline)) void work(int depth)
{
	static volatile unsigned int state = 1;

	if (depth)
		work(depth - 1);
	for (int i = 0; !depth && i < WORK; i++) {
		unsigned int next = state * 1103515245 + 12345;

		state = next;
		if (next >> 29 == 0)
			state++;
	}
	state++;
}

int main(int argc, char **argv)
{
	uint64_t start, cost;

	counters = counters_map();
	if (!counters || argc != 2)
		errx(2, "run this under scripts/board --count-instructions, with one argument");
	start = counters_total(counters);
	if (!strcmp(argv[1], "exec")) {
		cost = lowest_cost(fork_and_exec, EXECS);
	} else if (!strcmp(argv[1], "switch")) {
		cost = context_switch_cost();
	} else if (!strcmp(argv[1], "work")) {
		work(10);
		cost = counters_total(counters) - start;
	} else {
		int knob = open("/sys/kernel/profcollect/exec_trace_freq", O_WRONLY);

		if (write(knob, "100", 3) < 0)
			err(1, "exec_trace_freq");
		start = counters_total(counters);
		fork_and_exec();
		cost = counters[0].at_trace_start - start;
	}
	printf("%" PRIu64 "\n", cost);
	return 0;
}
