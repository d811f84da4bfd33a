// SPDX-License-Identifier: GPL-2.0
// more board: --count-instructions
/* Checks the board's instruction counters, which the benchmarks rely on. */
#include <sched.h>

#include "harness.h"
#include "tools/testing/board/counters.h"

#define CPU 1

FIXTURE(counters)
{
	const volatile struct cpu_counters *cpu;
};

FIXTURE_SETUP(counters)
{
	const volatile struct cpu_counters *all = counters_map();
	cpu_set_t set;

	ASSERT_NE(all, NULL);
	self->cpu = &all[CPU];
	CPU_ZERO(&set);
	CPU_SET(CPU, &set);
	ASSERT_EQ(sched_setaffinity(0, sizeof(set), &set), 0);
}

FIXTURE_TEARDOWN(counters)
{
}

/* Returns the lowest of three counts, because another program may run on this CPU meanwhile. */
static __attribute__((noinline)) u64 cost_of_loop(const volatile struct cpu_counters *cpu,
						  u64 iterations)
{
	u64 lowest = UINT64_MAX;

	for (int i = 0; i < 3; i++) {
		u64 left = iterations, before = cpu->user, cost;

		__asm__ volatile("b 1f; 1: nop; subs %0, %0, #1; b.ne 1b" : "+r"(left) : : "cc");
		cost = cpu->user - before;
		lowest = MIN(lowest, cost);
	}
	return lowest;
}

TEST_F(counters, interrupted_loop_is_counted_exactly)
{
	u64 kernel = self->cpu->kernel, iterations = 5000000;
	u64 small = cost_of_loop(self->cpu, 10), large = cost_of_loop(self->cpu, 10 + iterations);

	EXPECT_EQ(large - small, 3 * iterations);
	EXPECT_GT(self->cpu->kernel, kernel);
}

TEST_F(counters, count_at_the_start_of_trace_is_saved)
{
	u64 before = counters_total(self->cpu - CPU);

	run_ok("perf", "record", "-qBN", "-e", "cs_etm//u", "-C", argf("%d", CPU), "true");
	EXPECT_GT(self->cpu->at_trace_start, before);
	EXPECT_LT(self->cpu->at_trace_start, counters_total(self->cpu - CPU));
}

TEST_F(counters, count_instructions_counts_a_command)
{
	struct outcome outcome = run("count-instructions", "known");
	char *rest;
	u64 user = strtoull(outcome.err, &rest, 10);

	EXPECT_EQ(outcome.status, 0);
	assert_contains(rest, " user ");
	/* The longest loop runs 408,000 instructions. The other code and the spawn add few. */
	EXPECT_GT(user, 408000);
	EXPECT_LT(user, 450000);
}

TEST_HARNESS_MAIN
