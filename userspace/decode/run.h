/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A run: the steps that one thread took on one CPU, until an exception, a return to user space or a
 * context switch. A long run comes in several pieces, each of which is a struct run.
 */
#ifndef DECODE_RUN_H
#define DECODE_RUN_H

#include "util/util.h"

#define RUN_NAME_SIZE 32

enum run_start {
	RUN_BEGINS, /* at a point of which nothing is known */
	RUN_RESUMES, /* at @start_address, after the thread was not traced */
	RUN_SWITCHED_IN, /* in the kernel's context switch */
	/* The rest directly follow the previous piece of their CPU. */
	RUN_CONTINUES, /* exactly where that piece ended */
	RUN_ENTERS_KERNEL, /* at the handler of the exception that ended that piece */
	RUN_LEAVES_KERNEL, /* at @start_address, in user space */
};

enum run_end {
	RUN_CUT_OFF, /* the next piece may continue it */
	RUN_SWITCHED_OUT, /* in the kernel's context switch */
	RUN_RETURNED, /* from the kernel to user space */
	/* The rest are exceptions, and @end_address is the exception's return address. */
	RUN_SYSTEM_CALL,
	RUN_TRAPPED, /* by an instruction that the kernel may emulate */
	RUN_INTERRUPTED,
	RUN_FAULTED, /* any other exception */
};

/* A timestamp, which came after the first @position steps. */
struct stamp {
	size_t position;
	u64 ticks;
};

/* Where a run ended. Addresses in this file are run-time addresses. */
struct run_exit {
	enum run_end end;
	u64 end_address;
	u32 source; /* identifies the log; usually there is one for each CPU */
	u64 serial; /* counts the pieces of @source, from 1 */
};

struct run {
	/* The TID, or for trace that names no thread, RUN_THREAD_OF_CPU plus the CPU. */
	u64 thread;
	u32 pid;
	u32 cpu;
	char thread_name[RUN_NAME_SIZE];
	char process_name[RUN_NAME_SIZE]; /* empty if the input does not describe the main thread */

	enum run_start start;
	u64 start_address;
	struct run_exit exit;
	bool is_in_kernel;
	bool after_loss; /* the CPU lost trace since its previous run */
	bool is_counted; /* the profile counts these steps too */

	u64 from; /* the times of the chunk in which the run ended */
	u64 until;
	/* Some moment of the run lies between these. They are in ticks if the trace has timestamps. */
	u64 earliest;
	u64 latest; /* exclusive */

	struct stamp *stamps;
	size_t nr_stamps;
	u32 *numbers; /* of steps and of sequences: see sequences_expand() */
	size_t nr_numbers;
	size_t nr_steps;
};

#define RUN_THREAD_OF_CPU BIT(32)

static inline void run_free(struct run *run)
{
	g_free(run->stamps);
	g_free(run->numbers);
	g_free(run);
}

/* Returns whether nothing can have run on the CPU, or in the thread, since the previous piece. */
static inline bool run_is_seamless(const struct run *run)
{
	return run->start >= RUN_CONTINUES;
}

static inline bool run_exit_is_exception(const struct run_exit *exit)
{
	return exit->end >= RUN_SYSTEM_CALL;
}

/* Returns whether a thread that left at @exit is expected to resume at @address. */
static inline bool run_exit_leads_to(const struct run_exit *exit, u64 address)
{
	u64 distance = address - exit->end_address;

	/* The kernel may restart a system call, or skip an instruction. Either is 2 or 4 bytes. */
	if (exit->end == RUN_SYSTEM_CALL)
		distance = -distance;
	return run_exit_is_exception(exit) && distance <= (exit->end <= RUN_TRAPPED ? 4 : 0);
}

/* Returns whether @run goes on from @exit, with nothing such as a signal between them. */
static inline bool run_follows(const struct run *run, const struct run_exit *exit)
{
	if (run_is_seamless(run))
		return (run->start == RUN_CONTINUES) == (exit->end == RUN_CUT_OFF) &&
		       run->exit.source == exit->source && run->exit.serial == exit->serial + 1;
	if (run->start == RUN_SWITCHED_IN)
		return exit->end == RUN_SWITCHED_OUT;
	return run->start == RUN_RESUMES && run_exit_leads_to(exit, run->start_address);
}

#endif /* DECODE_RUN_H */
