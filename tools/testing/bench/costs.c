// SPDX-License-Identifier: GPL-2.0
/*
 * usage: costs exec|switch|work|trigger|calls
 *
 * Runs on the board, and prints a count of the instructions that all CPUs execute: for each fork
 * and exec, for each context switch, for a fixed piece of work, or from an exec to tracing.
 * "calls" prints NAME=COUNT for each of the system calls that a window has to follow.
 */
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "tools/testing/board/counters.h"

#define EXECS 300
#define CALLS 10000
#define SWITCHES 2000
#define PAGE 4096L
#define MANY_MAPPINGS 50000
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

static int compare_costs(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* The median leaves out the few calls during which a profiler handles its trace. */
static uint64_t median_cost(void (*operation)(void), int rounds)
{
	static uint64_t costs[CALLS];

	for (int i = 0; i < rounds; i++)
		costs[i] = lowest_cost(operation, 1);
	qsort(costs, rounds, sizeof(*costs), compare_costs);
	return costs[rounds / 2];
}

static char *map_pages(long count, int protection)
{
	char *pages = mmap(NULL, count * PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		err(1, "mmap");
	return pages;
}

static void map_and_unmap(void)
{
	munmap(map_pages(16, PROT_READ | PROT_WRITE), 16 * PAGE);
}

/* Does what a JIT compiler does, if its code is never writable and executable at once. */
static void generate_code(void)
{
	static char *code;

	if (!code)
		code = map_pages(3, PROT_NONE) + PAGE;
	mprotect(code, PAGE, PROT_READ | PROT_WRITE);
	code[0]++;
	mprotect(code, PAGE, PROT_READ | PROT_EXEC);
}

static void fork_and_wait(void)
{
	if (!fork())
		_exit(0);
	wait(NULL);
}

static void *do_nothing(void *argument)
{
	return argument;
}

static void create_and_join(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, do_nothing, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

static void print_costs_of_calls(void)
{
	char *pages;

	printf("mmap=%" PRIu64 "\n", median_cost(map_and_unmap, CALLS));
	printf("jit=%" PRIu64 "\n", median_cost(generate_code, CALLS));
	fflush(stdout);
	printf("fork=%" PRIu64 "\n", median_cost(fork_and_wait, CALLS / 20));
	printf("thread=%" PRIu64 "\n", median_cost(create_and_join, CALLS / 5));
	pages = map_pages(MANY_MAPPINGS, PROT_NONE);
	for (long i = 0; i < MANY_MAPPINGS; i += 2)
		if (mprotect(pages + i * PAGE, PAGE, PROT_READ))
			err(1, "mprotect");
	printf("crowded_mmap=%" PRIu64 "\n", median_cost(map_and_unmap, CALLS));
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
	if (!strcmp(argv[1], "calls")) {
		print_costs_of_calls();
		return 0;
	}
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
