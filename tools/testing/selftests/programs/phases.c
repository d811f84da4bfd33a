// SPDX-License-Identifier: GPL-2.0
/*
 * usage: phases ROUNDS
 *
 * A workload that changes as it runs. CPUs 0 and 1 each go through three phases, and no two phases
 * share any code. Phase N calls phase_N() ROUNDS times. The trace of the even phases is random and
 * hardly compresses, and that of the odd phases repeats.
 */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>

#define NR_CPUS 2

static long rounds;

#define DEFINE_PHASE(n)                                                          \
	static __attribute__((noipa)) unsigned int phase_##n(unsigned int state) \
	{                                                                        \
		for (int bit = 0; bit < 4 + 2 * (n); bit++)                      \
			if ((n) % 2 ? bit % 2 : state >> (31 - bit) & 1)         \
				__asm__ volatile("nop");                         \
		return state * 1664525 + 1013904223;                             \
	}

DEFINE_PHASE(0)
DEFINE_PHASE(1)
DEFINE_PHASE(2)
DEFINE_PHASE(3)
DEFINE_PHASE(4)
DEFINE_PHASE(5)

static unsigned int (*const phases[NR_CPUS][3])(unsigned int state) = {
	{ phase_0, phase_1, phase_2 },
	{ phase_3, phase_4, phase_5 },
};

static void *run_phases(void *data)
{
	const int *cpu = data;
	unsigned int state = 1;

	for (int phase = 0; phase < 3; phase++)
		for (long i = 0; i < rounds; i++)
			state = phases[*cpu][phase](state);
	return NULL;
}

int main(int argc, char **argv)
{
	static int numbers[NR_CPUS] = { 0, 1 };
	pthread_t threads[NR_CPUS];

	if (argc != 2)
		errx(2, "usage: phases ROUNDS");
	rounds = strtol(argv[1], NULL, 10);
	for (int cpu = 0; cpu < NR_CPUS; cpu++) {
		pthread_attr_t attr;
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		CPU_SET(cpu, &cpus);
		pthread_attr_init(&attr);
		pthread_attr_setaffinity_np(&attr, sizeof(cpus), &cpus);
		if (pthread_create(&threads[cpu], &attr, run_phases, &numbers[cpu]))
			errx(1, "cannot start a thread on CPU %d", cpu);
	}
	for (int cpu = 0; cpu < NR_CPUS; cpu++)
		pthread_join(threads[cpu], NULL);
	return 0;
}
