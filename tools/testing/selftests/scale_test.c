// SPDX-License-Identifier: GPL-2.0
// more board: --count-instructions
/* Checks that a window copes with a process that has very many mappings or threads. */
#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include "harness.h"
#include "tools/testing/board/counters.h"

#define PAGE 4096L
#define RW (PROT_READ | PROT_WRITE)
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define NR_MAPPINGS 50000
#define NR_THREADS 16300 /* the limit, less the board's own tasks */

/* This is larger than any hole, so it lies next to the place that remap_data() gets. */
#define PADDING_SIZE (1UL << 30)

static char *page; /* its neighbours have other protections, so it is a mapping of its own */
static int segment;

static void map_data(void)
{
	munmap(mmap(NULL, 16 * PAGE, RW, ANONYMOUS, -1, 0), 16 * PAGE);
}

static void map_code(void)
{
	munmap(mmap(NULL, 16 * PAGE, RW | PROT_EXEC, ANONYMOUS, -1, 0), 16 * PAGE);
}

static void protect_data(void)
{
	mprotect(page, PAGE, PROT_READ);
	mprotect(page, PAGE, RW);
}

static void protect_code(void)
{
	mprotect(page, PAGE, PROT_READ | PROT_EXEC);
	mprotect(page, PAGE, RW);
}

static void remap_data(void)
{
	munmap(mremap(mmap(NULL, PAGE, RW, ANONYMOUS, -1, 0), PAGE, 1 << 30, MREMAP_MAYMOVE),
	       1 << 30);
}

static void advise(void)
{
	madvise(page, PAGE, MADV_DONTDUMP);
	madvise(page, PAGE, MADV_DODUMP);
}

static void move_break(void)
{
	sbrk(PAGE);
	sbrk(-PAGE);
}

static void attach_segment(void)
{
	shmdt(shmat(segment, NULL, 0));
}

static const struct {
	const char *name;
	void (*run)(void);
} operations[] = {
	{ "mmap of data", map_data },
	{ "mmap of code", map_code },
	{ "mprotect of data", protect_data },
	{ "mprotect of code", protect_code },
	{ "mremap", remap_data },
	{ "madvise", advise },
	{ "brk", move_break },
	{ "shmat", attach_segment },
};

/*
 * Interrupts can only add instructions, so the lowest count is the cost of the operation. The kernel
 * also does more work if the operation splits a node of its tree of mappings. So each round has one
 * more mapping, which gives the tree another shape.
 */
static s64 cost_of(void (*operation)(void), const volatile struct cpu_counters *cpu)
{
	enum { NR_ROUNDS = 64 };
	char *padding = mmap(NULL, PADDING_SIZE, PROT_NONE, ANONYMOUS | MAP_NORESERVE, -1, 0);
	u64 lowest = UINT64_MAX;

	for (int i = 0; i < NR_ROUNDS; i++) {
		u64 before, cost;

		mprotect(padding + i * PAGE, PAGE, i % 2 ? RW : PROT_READ);
		before = cpu->kernel;
		operation();
		cost = cpu->kernel - before;
		lowest = MIN(lowest, cost);
	}
	munmap(padding, PADDING_SIZE);
	return lowest;
}

static void start_window(void)
{
	set_knob("enabled", "1");
	run_ok("true");
	wait_until(in_state("recording"));
}

/* Measures the instructions that a window adds to each operation. */
static void measure(s64 added[ARRAY_SIZE(operations)])
{
	const volatile struct cpu_counters *cpu = counters_map();

	for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
		added[i] = -cost_of(operations[i].run, cpu);
	start_window();
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
		added[i] += cost_of(operations[i].run, cpu);
	set_knob("enabled", "0");
	wait_until(!in_state("recording"));
}

TEST(cost_of_a_change_does_not_grow_with_the_mappings)
{
	char *many = mmap(NULL, NR_MAPPINGS * PAGE, PROT_NONE, ANONYMOUS, -1, 0);
	s64 with_few[ARRAY_SIZE(operations)], with_many[ARRAY_SIZE(operations)];
	cpu_set_t cpus = {};

	CPU_SET(0, &cpus);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(cpus), &cpus));
	load_module(NO_TRIGGERS " enabled=0 exec_trace_freq=100 sampling_period=600000");
	page = (char *)mmap(NULL, 3 * PAGE, PROT_NONE, ANONYMOUS, -1, 0) + PAGE;
	segment = shmget(IPC_PRIVATE, PAGE, 0600);
	measure(with_few);
	/* A quarter of the mappings are code, as in a large JIT compiler. */
	for (long i = 0; i < NR_MAPPINGS; i += 2) {
		ASSERT_EQ(0, mprotect(many + i * PAGE, PAGE, i % 4 ? RW : PROT_READ | PROT_EXEC));
	}
	measure(with_many);
	shmctl(segment, IPC_RMID, NULL);

	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		TH_LOG("%s: a window adds %" PRId64 " instructions, and then %" PRId64,
		       operations[i].name, with_few[i], with_many[i]);
		EXPECT_LT(0, with_few[i]);
		EXPECT_GT(2 * with_few[i], with_many[i]);
	}
	EXPECT_EQ(0, get_stat("lost_maps"));
}

static int gate, nr_arrivals;

static int wait_at_gate(void *unused)
{
	for (;;) {
		g_atomic_int_inc(&nr_arrivals);
		while (syscall(SYS_futex, &gate, FUTEX_WAIT_PRIVATE, 0, NULL))
			;
	}
	return 0;
}

/* The threads are bare, because 16,000 of the C library's would take too long to create. */
static void start_threads(void)
{
	char *stacks = mmap(NULL, NR_THREADS * PAGE, RW, ANONYMOUS, -1, 0);
	int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;

	/* Resolve the symbol now: the dynamic linker needs more stack than a thread has. */
	syscall(SYS_getpid);
	for (long i = 1; i <= NR_THREADS; i++)
		if (clone(wait_at_gate, stacks + i * PAGE, flags, NULL) < 0)
			fail_case("cannot start thread %ld: %m", i);
	wait_until(g_atomic_int_get(&nr_arrivals) == NR_THREADS);
}

TEST(window_follows_the_stated_number_of_preexisting_threads)
{
	long nr_woken;

	load_module(NO_TRIGGERS " enabled=0 exec_trace_freq=100 sampling_period=600000");
	write_file("/proc/sys/kernel/threads-max", "100000");
	ASSERT_EQ(0, setrlimit(RLIMIT_NPROC, &(struct rlimit){ 100000, 100000 }));
	start_threads();
	start_window();
	nr_woken = syscall(SYS_futex, &gate, FUTEX_WAKE_PRIVATE, NR_THREADS);
	EXPECT_LT(NR_THREADS - 10, nr_woken);
	wait_until(g_atomic_int_get(&nr_arrivals) == NR_THREADS + nr_woken);
	end_exec_window();
	EXPECT_EQ(0, get_stat("lost_maps"));
}

TEST_HARNESS_MAIN
