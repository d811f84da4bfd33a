// SPDX-License-Identifier: GPL-2.0
/*
 * usage: nested calls|signals|migrate|slow|crash [COUNT]
 *
 * Makes calls in many ways. calls_test.c has the stacks that each mode must give.
 */
#include <err.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "marks.h"

static long count = 1;
static jmp_buf jump;
static sigjmp_buf signal_jump;
static volatile sig_atomic_t nr_alarms;

#define DEFINE_CALLER(name, body) \
	KEPT void name(void)      \
	{                         \
		body;             \
		no_tail_call();   \
	}

DEFINE_CALLER(t_leaf, mark())

KEPT void t_tail_caller(void)
{
	t_leaf();
}

static inline __attribute__((always_inline)) void t_inlined(void)
{
	mark();
	no_tail_call();
}

DEFINE_CALLER(t_has_inlined, t_inlined())

KEPT int t_compare(const void *a, const void *b)
{
	mark();
	return *(const int *)a - *(const int *)b;
}

DEFINE_CALLER(t_sort, qsort((int[]){ 2, 1 }, 2, sizeof(int), t_compare))

/* Only the call at depth 1 sets the jump, so the innermost call of this function is the wrong one. */
KEPT void t_recurse(int depth)
{
	if (depth == 3)
		longjmp(jump, 1);
	if (depth == 1 && setjmp(jump))
		mark();
	else
		t_recurse(depth + 1);
	no_tail_call();
}

KEPT void t_calls(void)
{
	for (long i = 0; i < count; i++) {
		t_tail_caller();
		t_has_inlined();
		t_sort();
		t_recurse(0);
		mark();
	}
}

KEPT void t_handler(int signal)
{
	if (signal == SIGUSR1)
		raise(SIGUSR2);
	if (signal == SIGHUP)
		siglongjmp(signal_jump, 1);
	nr_alarms += signal == SIGALRM;
	mark();
	no_tail_call();
}

DEFINE_CALLER(t_raise, raise(SIGUSR1); mark())
DEFINE_CALLER(t_escape, if (sigsetjmp(signal_jump, 1)) mark(); else raise(SIGHUP))
DEFINE_CALLER(t_spin, ualarm(50000, 0); while (!nr_alarms); mark())

KEPT void t_signals(void)
{
	const int signals[] = { SIGUSR1, SIGUSR2, SIGHUP, SIGALRM };

	for (size_t i = 0; i < sizeof(signals) / sizeof(*signals); i++)
		signal(signals[i], t_handler);
	for (long i = 0; i < count; i++) {
		t_raise();
		t_escape();
	}
	t_spin();
	mark();
	no_tail_call();
}

KEPT void t_move(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(!sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "sched_setaffinity");
	mark();
	no_tail_call();
}

/* The three innermost frames are the same at every move, so only the order tells the stacks apart. */
DEFINE_CALLER(t_shared, t_move())
DEFINE_CALLER(t_left, t_shared())
DEFINE_CALLER(t_right, t_shared(); t_shared())

KEPT void *t_thread(void *unused)
{
	for (long i = 0; i < count; i++) {
		t_left();
		t_right();
	}
	return NULL;
}

KEPT void t_migrate(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, t_thread, NULL);
	t_thread(NULL);
	pthread_join(thread, NULL);
	no_tail_call();
}

KEPT void t_work(long rounds)
{
	for (unsigned int state = 1; rounds--; state = state * 1664525 + 1013904223)
		if (state >> 31)
			t_leaf();
}

static long long nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

KEPT void t_request(int is_slow)
{
	t_work(is_slow ? 100000 : 20);
	if (is_slow)
		usleep(1200000);
	no_tail_call();
}

/* Prints the start and the duration of the one slow request, in nanoseconds. */
KEPT void t_slow(void)
{
	for (long i = 0; i < count; i++) {
		long long start = nanoseconds();

		t_request(i == count / 2);
		if (i == count / 2)
			printf("%lld %lld\n", start, nanoseconds() - start);
	}
}

KEPT void t_store(volatile int *pointer)
{
	*pointer = 1;
}

DEFINE_CALLER(t_last_words, t_store(NULL))
DEFINE_CALLER(t_crash, t_work(count); t_last_words())

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "calls", t_calls }, { "signals", t_signals }, { "migrate", t_migrate },
		{ "slow", t_slow },   { "crash", t_crash },
	};

	if (argc > 2)
		count = strtol(argv[2], NULL, 10);
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(argv[1], modes[i].name) != 0)
			continue;
		modes[i].run();
		return 0;
	}
	errx(2, "usage: nested calls|signals|migrate|slow|crash [COUNT]");
}
