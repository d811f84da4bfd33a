// SPDX-License-Identifier: GPL-2.0
/*
 * A workload with known execution counts. It performs the steps that its arguments name, in order:
 *
 *	work ROUNDS		calls counted_work()
 *	threads ROUNDS		calls counted_work() on CPUs 0 and 1 at once
 *	timed CALLS ROUNDS	like "threads", but makes CALLS calls on each CPU, and then prints
 *				the start and end of each call, in CLOCK_BOOTTIME nanoseconds
 *	dlopen LIBRARY ROUNDS	calls counted_work() in LIBRARY, closes LIBRARY, and prints the
 *				address at which it was loaded
 *	remap LIBRARY FILE OFFSET
 *				opens LIBRARY for good, and maps its code from OFFSET in FILE instead
 *	move			moves the program's code to anonymous memory at the same addresses
 *	forge			the same, but changes the first bytes of the copy
 *	sleep MS
 *	await FIFO		waits until FIFO is opened for writing
 *	fork			leaves the remaining steps to a child, and waits for the child
 *	exec PROGRAM...
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef IN_LIBRARY
void counted_work(long rounds);
#else
#include "counted.h"
#endif

#define NR_THREADS 2

struct thread {
	pthread_t id;
	long rounds;
	long calls; /* for the "timed" step */
	long long *times; /* the time before each call, and after the last call */
};

static pthread_barrier_t start_barrier;

static long parse_number(const char *text)
{
	return strtol(text, NULL, 10);
}

static long long boottime_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void *work_once(void *data)
{
	const struct thread *thread = data;

	pthread_barrier_wait(&start_barrier);
	counted_work(thread->rounds);
	return NULL;
}

static void *work_timed(void *data)
{
	struct thread *thread = data;

	thread->times = calloc(thread->calls + 1, sizeof(*thread->times));
	if (!thread->times)
		err(1, "calloc");
	pthread_barrier_wait(&start_barrier);
	thread->times[0] = boottime_ns();
	for (long i = 0; i < thread->calls; i++) {
		counted_work(thread->rounds);
		thread->times[i + 1] = boottime_ns();
	}
	return NULL;
}

static void run_threads(void *(*work)(void *), long calls, long rounds)
{
	struct thread threads[NR_THREADS];

	pthread_barrier_init(&start_barrier, NULL, NR_THREADS);
	for (int cpu = 0; cpu < NR_THREADS; cpu++) {
		pthread_attr_t attr;
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		CPU_SET(cpu, &cpus);
		pthread_attr_init(&attr);
		pthread_attr_setaffinity_np(&attr, sizeof(cpus), &cpus);
		threads[cpu] = (struct thread){ .rounds = rounds, .calls = calls };
		if (pthread_create(&threads[cpu].id, &attr, work, &threads[cpu]))
			errx(1, "cannot start a thread on CPU %d", cpu);
	}
	for (int cpu = 0; cpu < NR_THREADS; cpu++)
		pthread_join(threads[cpu].id, NULL);
	for (int cpu = 0; cpu < NR_THREADS; cpu++)
		for (long i = 0; i < calls; i++)
			printf("%lld %lld\n", threads[cpu].times[i], threads[cpu].times[i + 1]);
}

static void run_library(const char *path, const char *rounds)
{
#ifdef STATIC
	errx(1, "a static program cannot open %s", path);
#else
	void *library = dlopen(path, RTLD_NOW);
	void (*work)(long rounds);
	Dl_info info;

	if (!library)
		errx(1, "%s", dlerror());
	work = dlsym(library, "counted_work");
	work(parse_number(rounds));
	dladdr(work, &info);
	dlclose(library);
	printf("%p\n", info.dli_fbase);
#endif
}

static void remap_library(const char *path, const char *file, const char *offset)
{
#ifdef STATIC
	errx(1, "a static program cannot open %s", path);
#else
	const Elf64_Ehdr *header;
	const Elf64_Phdr *code;
	Dl_info info;

	if (!dladdr(dlsym(dlopen(path, RTLD_NOW), "counted_work"), &info))
		errx(1, "cannot open %s", path);
	/* On arm64, the first segment has both the headers and the code. */
	header = info.dli_fbase;
	code = (const void *)header + header->e_phoff;
	if (mmap(info.dli_fbase, code->p_filesz, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
		 open(file, O_RDONLY), parse_number(offset)) == MAP_FAILED)
		err(1, "%s", file);
#endif
}

static void move_code(bool forge)
{
	extern char __ehdr_start[], etext[];
	size_t size = roundup(etext - __ehdr_start, getpagesize());
	char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (copy == MAP_FAILED)
		err(1, "mmap");
	memcpy(copy, __ehdr_start, size);
	if (forge)
		memset(copy, 1, EI_NIDENT);
	__builtin___clear_cache(copy, copy + size);
	if (mprotect(copy, size, PROT_READ | PROT_EXEC) ||
	    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, __ehdr_start) == MAP_FAILED)
		err(1, "cannot move the code");
}

static void continue_in_child(void)
{
	pid_t child = fork();
	int status;

	if (child)
		exit(child < 0 || waitpid(child, &status, 0) < 0 || status);
}

int main(int argc, char **argv)
{
	for (argv++; *argv; argv++) {
		if (!strcmp(*argv, "work")) {
			counted_work(parse_number(*++argv));
		} else if (!strcmp(*argv, "threads")) {
			run_threads(work_once, 0, parse_number(*++argv));
		} else if (!strcmp(*argv, "timed")) {
			run_threads(work_timed, parse_number(argv[1]), parse_number(argv[2]));
			argv += 2;
		} else if (!strcmp(*argv, "dlopen")) {
			run_library(argv[1], argv[2]);
			argv += 2;
		} else if (!strcmp(*argv, "remap")) {
			remap_library(argv[1], argv[2], argv[3]);
			argv += 3;
		} else if (!strcmp(*argv, "move") || !strcmp(*argv, "forge")) {
			move_code(!strcmp(*argv, "forge"));
		} else if (!strcmp(*argv, "sleep")) {
			usleep(parse_number(*++argv) * 1000);
		} else if (!strcmp(*argv, "await")) {
			close(open(*++argv, O_RDONLY));
		} else if (!strcmp(*argv, "fork")) {
			continue_in_child();
		} else if (!strcmp(*argv, "exec")) {
			execvp(argv[1], argv + 1);
			err(1, "%s", argv[1]);
		} else {
			errx(2, "unknown step %s", *argv);
		}
	}
	return 0;
}
