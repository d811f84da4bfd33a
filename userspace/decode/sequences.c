// SPDX-License-Identifier: GPL-2.0
#include "decode/sequences.h"

/*
 * Most sequences are no longer than this. Copying a fixed number of steps avoids a mispredicted
 * branch for each sequence, so both arrays have this many to spare.
 */
#define STEPS_PER_COPY 16

void sequences_clear(struct sequences *sequences)
{
	g_free(sequences->steps);
	g_free(sequences->expanded);
}

u32 sequences_add(struct sequences *sequences, const u32 *steps, size_t len)
{
	size_t position = sequences->len;

	if (len >= BIT(SEQUENCE_LENGTH_BITS) || position + len > SEQUENCE_STEPS_MAX)
		return 0;
	/* The pages take no memory until they are written. */
	if (!sequences->steps)
		sequences->steps = g_new0(u32, SEQUENCE_STEPS_MAX + STEPS_PER_COPY);
	memcpy(sequences->steps + position, steps, len * sizeof(*steps));
	sequences->len += len;
	return SEQUENCE_FLAG | position << SEQUENCE_LENGTH_BITS | len;
}

const u32 *sequences_expand(struct sequences *sequences, const u32 *numbers, size_t nr_steps)
{
	const u32 *all = sequences->steps;
	u32 *out;

	if (nr_steps + STEPS_PER_COPY > sequences->expanded_capacity) {
		sequences->expanded_capacity = 2 * nr_steps + STEPS_PER_COPY;
		g_free(sequences->expanded);
		sequences->expanded = g_new(u32, sequences->expanded_capacity);
	}
	out = sequences->expanded;
	for (const u32 *end = out + nr_steps; out < end; numbers++) {
		size_t len = sequence_length(*numbers), copied = 0;
		const u32 *steps;

		if (!(*numbers & SEQUENCE_FLAG)) {
			*out++ = *numbers;
			continue;
		}
		steps = all + ((*numbers - SEQUENCE_FLAG) >> SEQUENCE_LENGTH_BITS);
		do {
			memcpy(out + copied, steps + copied, STEPS_PER_COPY * sizeof(*out));
			copied += STEPS_PER_COPY;
		} while (copied < len);
		out += len;
	}
	return sequences->expanded;
}
