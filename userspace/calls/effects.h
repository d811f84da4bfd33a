/* SPDX-License-Identifier: GPL-2.0 */
/* What each step does to a call stack. That is worked out once, when the step is first seen. */
#ifndef CALLS_EFFECTS_H
#define CALLS_EFFECTS_H

#include "calls/places.h"
#include "decode/steps.h"

enum action {
	ACTION_NONE,
	ACTION_CALL,
	ACTION_RETURN,
	/* A jump to missing code or, if functions are told apart, to another function. */
	ACTION_TAIL_CALL,
	ACTION_LONG_JUMP, /* a jump that may leave any number of functions */
	ACTION_EXCEPTION_RETURN,
	ACTION_MISSING_CODE,
	ACTION_GAP,
};

/* A flag in an action: the step is part of setjmp(). */
#define ACTION_F_SAVES 0x80

/* The part of an effect that is needed for every step. */
struct brief_effect {
	u32 instructions : 24;
	u32 action : 8;
};

/* These places are set only for a step with an action. */
struct effect {
	u32 branch;
	u32 after_branch;
	u32 target;
};

struct effects {
	struct steps *steps;
	struct places *places;
	bool tells_functions_apart;
	/* Both are indexed by step_index(). */
	struct brief_effect *briefs;
	struct effect *details;
	size_t len;
	size_t capacity;
};

/* Adds the steps that are new since the last call. */
void effects_update(struct effects *effects);
void effects_clear(struct effects *effects);

#endif /* CALLS_EFFECTS_H */
