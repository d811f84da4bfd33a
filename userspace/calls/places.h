/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A place is an address in a binary, or a label. Places have numbers, so that a return can be
 * checked with one comparison. This file also answers what the binaries say about a place.
 */
#ifndef CALLS_PLACES_H
#define CALLS_PLACES_H

#include "profile/calls.h"
#include "symbols/search.h"

#define NR_SIGNALS 256

/* The labels. */
enum {
	PLACE_MISSING_CODE,
	PLACE_UNKNOWN_CALLERS,
	PLACE_MISSING_FRAMES,
	PLACE_KERNEL,
	PLACE_OFF_CPU,
	PLACE_KERNEL_OR_OFF_CPU,
	/* From here on, each label stands for an exception or a signal, and calls its handler. */
	PLACE_SYSTEM_CALL,
	PLACE_INTERRUPT,
	PLACE_FAULT,
	PLACE_SIGNAL, /* plus the number of the signal */
	PLACE_FIRST_ADDRESS = PLACE_SIGNAL + NR_SIGNALS,
};

struct place {
	const struct binary *binary; /* NULL for a label */
	u64 address; /* at link time */
};

struct places;

struct places *places_new(struct images *images);
void places_free(struct places *places);

/* @binary must outlive @places. Returns PLACE_MISSING_CODE if it is NULL. */
u32 places_add(struct places *places, const struct binary *binary, u64 address);
struct place places_at(const struct places *places, u32 place);
/* Returns the text of a label, for the caller to free. */
char *place_label(u32 place);
/* Returns a name such as "SIGSEGV", which is never freed. */
const char *signal_name(u8 signal);

/*
 * Returns the function that holds @place. A function that the compiler has split counts as one. Only
 * this needs the binaries' symbols, so a machine that has none can still find calling contexts.
 */
const struct call_function *places_function(struct places *places, u32 place);

bool places_starts_function(struct places *places, u32 place);
/* Whether a program or a new thread starts at @place, so that it has no callers. */
bool places_starts_stack(struct places *places, u32 place, bool is_main_thread);
/* Whether both places are known to be in one function. */
bool places_share_function(struct places *places, u32 place, u32 other);
/* Whether the instruction at @place is an ERET. */
bool places_returns_from_exception(struct places *places, u32 place);
/* Whether an exception that passes through the call at @call lands at @place. */
bool places_is_landing_pad(struct places *places, u32 place, u32 call);
/* Whether the code from @first to @last saves registers in the way that setjmp() does. */
bool places_saves_registers(struct places *places, const struct binary *binary, u64 first,
			    u64 last);
/* Whether the code before the branch at @place loads the stack pointer, as longjmp() does. */
bool places_switches_stack(struct places *places, u32 place);

#endif /* CALLS_PLACES_H */
