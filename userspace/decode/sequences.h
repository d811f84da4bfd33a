/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sequence is the steps of one cached path. A log holds the number of a sequence in place of its
 * steps, which is faster to write, and makes the runs that wait for their turn much smaller.
 */
#ifndef DECODE_SEQUENCES_H
#define DECODE_SEQUENCES_H

#include "util/util.h"

/*
 * A sequence's number is this flag, which no step's number has, its position among the steps of all
 * sequences, and its length in the low bits.
 */
#define SEQUENCE_FLAG BIT(31)
#define SEQUENCE_LENGTH_BITS 8
/* The steps of all sequences together. Past this many, new paths are logged step by step. */
#define SEQUENCE_STEPS_MAX BIT(20)

/* A zeroed struct is empty. */
struct sequences {
	u32 *steps;
	size_t len;
	u32 *expanded; /* see sequences_expand() */
	size_t expanded_capacity;
};

void sequences_clear(struct sequences *sequences);
/* Returns the number of a new sequence of @len steps, or 0 if there is no room for it. */
u32 sequences_add(struct sequences *sequences, const u32 *steps, size_t len);
/*
 * Returns the @nr_steps steps that @numbers stand for. Each of @numbers is that of a step or of a
 * sequence. The result is valid until the next call.
 */
const u32 *sequences_expand(struct sequences *sequences, const u32 *numbers, size_t nr_steps);

static inline size_t sequence_length(u32 number)
{
	return number % BIT(SEQUENCE_LENGTH_BITS);
}

#endif /* DECODE_SEQUENCES_H */
