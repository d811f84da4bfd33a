// SPDX-License-Identifier: GPL-2.0
// build: -fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-builtin -Wl,-z,now
/*
 * usage: awkward plt|vdso|assembly|signal|signal-stack|generated MS
 *
 * Uses MS milliseconds of CPU time below caller(), in a place where stacks are hard to unwind.
 */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define NOIPA __attribute__((noipa))
#define ROUNDS 100000
#define SIGNAL_STACK_SIZE (256 << 10)

/* Counts down from its argument. It has neither a frame nor unwind tables. */
void assembly_leaf(long rounds);
extern const char assembly_leaf_end[];
__asm__(".text; .p2align 4; .globl assembly_leaf, assembly_leaf_end\n"
	".type assembly_leaf, %function; assembly_leaf:\n"
#ifdef __aarch64__
	"subs x0, x0, #1; b.ne assembly_leaf; ret\n"
#else
	"dec %rdi; jnz assembly_leaf; ret\n"
#endif
	"assembly_leaf_end: .size assembly_leaf, . - assembly_leaf");

static clock_t end;
static void (*work)(long rounds);
static volatile long sink;

static NOIPA void call_plt(long rounds)
{
	while (rounds--)
		sink = labs(sink);
}

static NOIPA void call_vdso(long rounds)
{
	struct timespec now;

	while (rounds--)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

static NOIPA void caller(void)
{
	while (clock() < end)
		work(ROUNDS);
}

static NOIPA void handler(int signal)
{
	caller();
	sink = -1;
}

static NOIPA void interrupted(void)
{
	while (sink != -1)
		;
}

static NOIPA void *await_signal(void *stack)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };
	sigset_t none;

	if (stack)
		sigaltstack(&(stack_t){ stack, 0, SIGNAL_STACK_SIZE }, NULL);
	sigaction(SIGVTALRM, &action, NULL);
	sigemptyset(&none);
	pthread_sigmask(SIG_SETMASK, &none, NULL);
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 50000 }, NULL);
	interrupted();
	return NULL;
}

/* The main thread's stack is above all others, so the handler's frames are above the thread's. */
static void await_signal_in_thread(void)
{
	char stack[SIGNAL_STACK_SIZE];
	pthread_t thread;
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, NULL);
	pthread_create(&thread, NULL, await_signal, stack);
	pthread_join(thread, NULL);
}

static void *generate_code(void)
{
	size_t size = assembly_leaf_end - (const char *)assembly_leaf;
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	if (!map || code == MAP_FAILED)
		err(1, "%s", path);
	memcpy(code, assembly_leaf, size);
	__builtin___clear_cache(code, code + size);
	fprintf(map, "%lx 1000 replaced\nnot a line\n%p %zx JS:*hot loop\r\n", (unsigned long)code,
		code, size);
	fclose(map);
	return code;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "two arguments are needed");
	end = strtol(argv[2], NULL, 10) * (CLOCKS_PER_SEC / 1000);
	work = !strcmp(argv[1], "plt")	     ? call_plt :
	       !strcmp(argv[1], "vdso")	     ? call_vdso :
	       !strcmp(argv[1], "generated") ? generate_code() :
					       assembly_leaf;
	if (!strcmp(argv[1], "signal"))
		await_signal(NULL);
	else if (!strcmp(argv[1], "signal-stack"))
		await_signal_in_thread();
	else
		caller();
	return 0;
}
