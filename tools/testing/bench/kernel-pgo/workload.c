// SPDX-License-Identifier: GPL-2.0
/*
 * usage: workload SEED
 *
 * Exercises system calls, pipes, files and forks, in an order and with sizes that depend on SEED,
 * and checks each result. On a board that counts, prints the instructions and the taken branches
 * that the kernel needed.
 */
#include <dirent.h>
#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "../../board/counters.h"

#define NR_ROUNDS 400
#define DATA_SIZE 16384

#define check(condition) ((condition) ? (void)0 : err(1, "line %d: %s", __LINE__, #condition))

static char data[DATA_SIZE], copy[DATA_SIZE];
static volatile sig_atomic_t nr_signals;

static ssize_t up_to(size_t limit)
{
	return 1 + random() % limit;
}

static void wait_for_success(pid_t child)
{
	int status;

	check(child > 0 && waitpid(child, &status, 0) == child && !status);
}

static void count_signal(int signal)
{
	nr_signals++;
}

static void make_system_calls(void)
{
	for (ssize_t i = up_to(40); i--;) {
		int before = nr_signals, fd = dup(STDERR_FILENO);
		struct utsname name;
		struct rusage usage;
		sigset_t blocked;

		check(fd >= 0 && fcntl(fd, F_GETFL) >= 0 && !close(fd));
		check(getppid() > 0 && !uname(&name) && !getrusage(RUSAGE_SELF, &usage));
		check(!sigprocmask(SIG_BLOCK, NULL, &blocked));
		check(!kill(getpid(), SIGUSR1) && nr_signals == before + 1);
	}
}

static void use_pipes(void)
{
	int there[2], back[2];
	ssize_t size;
	pid_t child;

	check(!pipe(there) && !pipe(back));
	child = fork();
	if (!child) {
		close(there[1]);
		while ((size = read(there[0], copy, sizeof(copy))) > 0)
			check(write(back[1], copy, size) == size);
		_exit(size);
	}
	for (ssize_t i = up_to(80); i--;) {
		size = up_to(PIPE_BUF);
		check(write(there[1], data, size) == size && read(back[0], copy, size) == size);
		check(!memcmp(data, copy, size));
	}
	check(!close(there[0]) && !close(there[1]) && !close(back[0]) && !close(back[1]));
	wait_for_success(child);
}

static void use_file(const char *dir)
{
	ssize_t size = up_to(DATA_SIZE);
	char old[64], new[64];
	struct stat status;
	void *mapped;
	int fd;

	snprintf(old, sizeof(old), "%s/old-%ld", dir, random());
	snprintf(new, sizeof(new), "%s/new-%ld", dir, random());
	fd = open(old, O_RDWR | O_CREAT | O_EXCL, 0600);
	check(fd >= 0 && write(fd, data, size) == size && !close(fd) && !rename(old, new));
	check(stat(old, &status) && !stat(new, &status) && status.st_size == size);
	fd = open(new, O_RDONLY);
	check(fd >= 0 && read(fd, copy, sizeof(copy)) == size && !memcmp(data, copy, size));
	mapped = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	check(mapped != MAP_FAILED && !memcmp(data, mapped, size) && !munmap(mapped, size));
	check(!close(fd) && !unlink(new));
}

/* The board has tmpfs at /tmp, and ext4 at /root. */
static void use_files(void)
{
	const char *path = random() % 2 ? "/tmp" : "/root";
	DIR *dir;

	for (ssize_t i = up_to(10); i--;)
		use_file(path);
	dir = opendir(path);
	check(dir && readdir(dir) && !closedir(dir));
}

static void start_process(void)
{
	ssize_t size = up_to(DATA_SIZE);
	long runs_program = random() % 2;
	pid_t child = fork();

	if (!child) {
		memset(data, 0, size);
		if (runs_program)
			execl("/bin/true", "true", NULL);
		_exit(runs_program);
	}
	wait_for_success(child);
}

int main(int argc, char **argv)
{
	static void (*const jobs[])(void) = { make_system_calls, use_pipes, use_files,
					      start_process };
	const volatile struct cpu_counters *counters = counters_map();
	struct cpu_counters before = counters ? counters_sum(counters) : (struct cpu_counters){};

	if (argc != 2)
		errx(2, "usage: workload SEED");
	srandom(strtoul(argv[1], NULL, 10));
	signal(SIGUSR1, count_signal);
	for (int i = 0; i < DATA_SIZE; i++)
		data[i] = (char)random();
	for (int i = 0; i < NR_ROUNDS; i++)
		jobs[random() % (sizeof(jobs) / sizeof(*jobs))]();
	if (counters) {
		struct cpu_counters after = counters_sum(counters);

		printf("%" PRIu64 " %" PRIu64 "\n", after.kernel - before.kernel,
		       after.kernel_taken_branches - before.kernel_taken_branches);
	}
	return 0;
}
