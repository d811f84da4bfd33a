// SPDX-License-Identifier: GPL-2.0
// build: -fno-omit-frame-pointer -fno-optimize-sibling-calls
/*
 * usage: busy split|deep|launch MS
 *
 * Uses MS milliseconds of CPU time, 70% in major() and 30% in minor(). "deep" does so below 100
 * large stack frames. "launch" does so in a child that renames itself, as an Android app does.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define noinline __attribute__((noipa))
#define NR_FRAMES 100
#define CLOCKS_PER_MS (CLOCKS_PER_SEC / 1000)
/*
 * The guest's CPU time keeps running while a busy host does not run the emulator. Counting no more
 * than this for one iteration keeps the amount of work, and of samples, from shrinking with load.
 */
#define MAX_ITERATION_TIME (5 * CLOCKS_PER_MS)

static volatile unsigned long result;

/* This leaf function has no stack frame, so only the link register identifies its caller. */
static noinline void spin(int rounds)
{
	for (int i = 0; i < rounds; i++)
		result += i;
}

static noinline void major(int unit)
{
	spin(7 * unit);
}

static noinline void minor(int unit)
{
	spin(3 * unit);
}

static noinline void split(long ms)
{
	clock_t left = ms * CLOCKS_PER_MS, previous = clock();

	do {
		/* Iterations of a fixed length could synchronise with the sampling timer. */
		int unit = 2000 + rand() % 32000;
		clock_t now;

		major(unit);
		minor(unit);
		now = clock();
		left -= MIN(now - previous, MAX_ITERATION_TIME);
		previous = now;
	} while (left > 0);
}

static noinline void descend(int depth, long ms)
{
	volatile char padding[4096];

	padding[depth] = 0;
	if (depth > 1)
		descend(depth - 1, ms);
	else
		split(ms);
	result += padding[depth];
}

int main(int argc, char **argv)
{
	long ms = argc == 3 ? strtol(argv[2], NULL, 10) : 0;

	if (!ms)
		return 2;
	if (!strcmp(argv[1], "launch")) {
		if (fork())
			return wait(NULL) < 0;
		prctl(PR_SET_NAME, "com.example.app");
	}
	if (!strcmp(argv[1], "deep"))
		descend(NR_FRAMES, ms);
	else
		split(ms);
	return 0;
}
