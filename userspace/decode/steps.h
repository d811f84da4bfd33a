/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A step is a range, a taken branch, or a range and the direct branch that ends it. Each distinct
 * step has a number, so that the path of a thread can be a list of numbers.
 */
#ifndef DECODE_STEPS_H
#define DECODE_STEPS_H

#include "decode/sequences.h"
#include "profile/flow.h"

/* All addresses are link-time addresses. */
struct step {
	const struct binary *binary;
	u64 first;
	u64 last; /* the address of the branch, if there is one */
	const struct binary *target; /* NULL if the branch leads to code that is not followed */
	u64 target_address;
	u32 instructions; /* 0 for a branch alone */
	enum count_kind counts_as : 8;
	enum flow_kind kind : 8; /* FLOW_RANGE if the step takes no branch */
	u8 branch_size; /* in bytes */
};

/*
 * A step's number is twice its index, plus a bit that differs between the two ways out of a basic
 * block. These numbers stand for no step.
 */
enum {
	STEP_NONE = 0,
	STEP_MISSING_CODE = 2, /* the thread ran code that is missing, nameless or excluded */
	STEP_GAP = 4, /* the trace cannot say what the thread ran */
	STEP_FIRST = 6,
};

struct steps {
	GPtrArray *by_index; /* struct step */
	GHashTable *numbers; /* struct step -> its number */
	GHashTable *binaries;
	struct sequences sequences;
};

struct steps *steps_new(void);
void steps_free(struct steps *steps);
/* Returns the copy of @binary that lives as long as @steps. A step must point to such copies. */
const struct binary *steps_binary(struct steps *steps, const struct binary *binary);
/* Returns the number of @step, which is added if it is new. */
u32 steps_add(struct steps *steps, const struct step *step);

static inline u32 step_index(u32 number)
{
	return number / 2;
}

static inline const struct step *steps_at(const struct steps *steps, u32 index)
{
	return steps->by_index->pdata[index];
}

#endif /* DECODE_STEPS_H */
