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
/* Long enough that perf, too, empties its buffer several times. */
#define WORK 750000000

static const volatile struct cpu_counters *counters;

static void fork_and_exec(void)
{
	if (!fork())
		_exit(execl("/bin/true", "true", NULL));
	wait(NULL);
}

/* Ticks and the allocators' slow paths only ever add, so the cheapest round shows the code's own cost. */
static uint64_t least_disturbed(void (*operation)(void), int rounds)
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

static int there[2], back[2];

static void pass_byte(int to, int from)
{
	char byte = 0;

	if (write(to, &byte, 1) != 1 || read(from, &byte, 1) != 1)
		err(1, "pipe");
}

static void round_trip(void)
{
	pass_byte(there[1], back[0]);
}

static uint64_t per_switch(void)
{
	uint64_t cost;
	pid_t partner;
	char byte;

	if (pipe(there) || pipe(back))
		err(1, "pipe");
	partner = fork();
	if (!partner && read(there[0], &byte, 1))
		for (;;)
			pass_byte(back[1], there[0]);
	cost = least_disturbed(round_trip, SWITCHES) / 2;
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
		cost = least_disturbed(fork_and_exec, EXECS);
	} else if (!strcmp(argv[1], "switch")) {
		cost = per_switch();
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
