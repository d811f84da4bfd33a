/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tracks which thread a trace unit is running, and finds the code at that thread's run-time
 * addresses. Both decoders use it, so that they count cut ranges and losses in the same way.
 */
#ifndef DECODE_LOCATOR_H
#define DECODE_LOCATOR_H

#include "decode/context.h"
#include "decode/packets.h"

/* A struct code, and the run-time addresses at which it is mapped. */
struct mapped_code {
	u64 start;
	u64 size; /* 0 if there is no code */
	struct code *code;
};

struct thread_code;

struct locator {
	struct decode_context *context;
	struct run_log *log; /* may be NULL */
	bool waits_are_branches;
	enum level level; /* see locator_set_level() */
	GHashTable *threads; /* TID -> struct thread_code, for the current span of time */
	u64 from; /* that span */
	u64 until;
	u32 tid;
	struct thread_code *thread; /* the current thread, looked up on first use */
};

void locator_init(struct locator *locator, struct decode_context *context, struct run_log *log,
		  bool waits_are_branches);
void locator_clear(struct locator *locator);
/* These two return true if the caller must forget the struct mapped_code that it holds. */
bool locator_set_time(struct locator *locator, u64 from, u64 until);
bool locator_set_thread(struct locator *locator, u32 tid);
/* Must be called when the context has changed to another capture, or to other totals. */
void locator_forget_threads(struct locator *locator);
/*
 * In a window, a context that the module did not ask for is a guest's or the firmware's. The
 * thread's mappings do not describe such a context, and no code is found in it. Nor do they
 * describe the low addresses that a hypervisor or UEFI runs at in the kernel's place.
 * Returns true as locator_set_thread() does.
 */
bool locator_set_level(struct locator *locator, enum level level);

/* Returns the code that holds a whole instruction at @address. Its size is 0 if there is none. */
struct mapped_code locator_find(struct locator *locator, u64 address, bool a64);
/* Counts a loss at @address, where the trace cannot be followed, under the right cause. */
void locator_count_loss_at(struct locator *locator, u64 address);
/* Counts a loss, and marks it in the log. */
void locator_count_loss(struct locator *locator, enum loss loss);
/* Adds to the current thread's total. */
void locator_add_instructions(struct locator *locator, u64 instructions);

/*
 * Reports a cut range of A64 code from @address to the end of @mapped. Returns its length if more
 * code follows, as with adjacent memory dumps. Otherwise counts a loss and returns 0.
 */
u64 locator_run_to_end(struct locator *locator, struct mapped_code mapped, u64 address);
/*
 * Reports a cut range of A64 code from @address up to an exception at @end. Counts a loss instead
 * if that code is missing or has a branch in it.
 */
void locator_run_to_exception(struct locator *locator, u64 address, u64 end);

static inline bool mapped_code_contains(struct mapped_code mapped, u64 address)
{
	return address - mapped.start < mapped.size;
}

#endif /* DECODE_LOCATOR_H */
