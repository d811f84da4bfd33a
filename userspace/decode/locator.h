/* SPDX-License-Identifier: GPL-2.0 */
/* Whose code a trace unit is running, and what is at each of that thread's addresses. */
#ifndef DECODE_LOCATOR_H
#define DECODE_LOCATOR_H

#include "decode/context.h"

/* Code at a run-time address. */
struct mapped_code {
	u64 start;
	u64 size; /* 0 for none */
	struct code *code;
};

struct thread_code;

struct locator {
	struct decode_context *context;
	struct event_sequence sequence;
	bool waits_are_branches;
	GHashTable *owners; /* tid -> struct thread_code, for the time of the chunk in hand */
	u64 until; /* the time starts at that of @sequence, which also has the thread ID */
	struct thread_code *owner; /* found when it is first needed */
};

void locator_init(struct locator *locator, struct decode_context *context, u32 cpu,
		  bool waits_are_branches);
void locator_clear(struct locator *locator);
/* Both return whether places may have changed. */
bool locator_set_time(struct locator *locator, u64 from, u64 until);
bool locator_set_thread(struct locator *locator, u32 tid);

/* The place that holds a whole instruction at @address, or one of size 0. */
struct mapped_code locator_find(struct locator *locator, u64 address, bool a64);
/* The trace led to @address and cannot be followed from there. Counts the reason. */
void locator_lose(struct locator *locator, u64 address);
/* Counts a loss, after which the ordered events have a gap. */
void locator_count_loss(struct locator *locator, enum loss loss);
void locator_credit(struct locator *locator, u64 instructions);

/*
 * Counts A64 code that ran from @address to the end of its place without a branch.
 * If more code follows, as with adjoining memory dumps, returns how long it was.
 */
u64 locator_run_off(struct locator *locator, struct mapped_code place, u64 address);
/* Counts A64 code that ran from @address until an exception came at @end, if it can have. */
void locator_interrupt(struct locator *locator, u64 address, u64 end);

static inline bool place_holds(struct mapped_code place, u64 address)
{
	return address - place.start < place.size;
}

#endif /* DECODE_LOCATOR_H */
