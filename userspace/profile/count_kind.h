/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of count that a profile keeps for each binary. */
#ifndef PROFILE_COUNT_KIND_H
#define PROFILE_COUNT_KIND_H

/*
 * The key of a range is the addresses of its first and last instructions. A range ends at
 * every branch, taken or not, and each execution is counted under exactly one of the three
 * kinds of range.
 *
 * These values are stored in profiles, so add new ones only at the end.
 */
enum count_kind {
	COUNT_TAKEN, /* ranges that end in a taken branch */
	COUNT_NOT_TAKEN, /* ranges that end in a branch not taken, or in an ISB */
	COUNT_CUT, /* ranges ended early by an exception or by the end of the binary */
	COUNT_DIRECT, /* taken direct branches: (from, to) */
	/* taken indirect branches: (from, to); to is 0 if unknown or in another binary */
	COUNT_INDIRECT,
	COUNT_ENTRIES, /* indirect branches from another binary: (0, to) */
	COUNT_SAMPLES, /* sampled program counters: (address, address) */
	/* With the same keys: the samples whose periods are known, and the sum of those periods. */
	COUNT_SAMPLES_WITH_PERIOD,
	COUNT_PERIODS,
	NR_COUNT_KINDS,
};

#define NR_RANGE_KINDS (COUNT_CUT + 1)

#endif /* PROFILE_COUNT_KIND_H */
