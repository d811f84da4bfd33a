/* SPDX-License-Identifier: GPL-2.0 */
/* A profile: counts for each binary, at link-time addresses, and sampled call stacks. */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "profile/atom_runs.h"
#include "profile/binary.h"
#include "profile/counts.h"
#include "profile/stacks.h"
#include "profile/totals.h"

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
	NR_COUNT_KINDS,
};

#define NR_RANGE_KINDS (COUNT_CUT + 1)

struct binary_profile {
	struct binary *binary;
	/*
	 * The number of instructions executed. Thumb instructions vary in size, so this cannot
	 * be computed from the ranges.
	 */
	u64 instructions;
	struct counts counts[NR_COUNT_KINDS];
	/*
	 * The struct atom_run entries from Android's branch lists that have not been turned
	 * into ranges, because the binary was not available. Usually NULL.
	 */
	GTree *atom_runs;
};

struct profile {
	GHashTable *binaries; /* struct binary -> struct binary_profile */
	struct stacks *stacks; /* NULL unless there are samples or a timeline */
	struct totals totals;
	bool verified; /* the profile was read from a file, and its checksum was correct */
};

/* Returns the name of @kind, as SQL tables and text dumps show it. */
const char *count_kind_name(enum count_kind kind);

struct profile *profile_new(void);
void profile_free(struct profile *profile);

/* Returns the entry for @binary. If there is none, adds an empty entry with a copy of @binary. */
struct binary_profile *profile_binary(struct profile *profile, const struct binary *binary);
bool binary_profile_has_counts(const struct binary_profile *entry);
void binary_profile_merge(struct binary_profile *entry, const struct binary_profile *other,
			  u64 weight);
/*
 * Adds the counts and stacks of @other multiplied by @weight, and its totals unweighted. The
 * result does not depend on the order in which profiles are merged.
 */
void profile_merge(struct profile *profile, const struct profile *other, u64 weight);
/*
 * Returns an array of the struct binary_profile entries, sorted by path and then build ID. The
 * caller frees the array, but @profile still owns the entries.
 */
GPtrArray *profile_sorted(const struct profile *profile);

#endif /* PROFILE_PROFILE_H */
