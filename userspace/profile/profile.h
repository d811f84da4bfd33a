/* SPDX-License-Identifier: GPL-2.0 */
/* Counts for each binary, at link-time addresses. Every output is written from this. */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "profile/binary.h"
#include "profile/counts.h"
#include "profile/atom_runs.h"
#include "profile/stacks.h"
#include "profile/totals.h"

/*
 * A range is (first instruction, last instruction). It ends at every branch,
 * taken or not, and the three kinds of range never count the same execution.
 * Profiles store these numbers: append only.
 */
enum count_kind {
	COUNT_TAKEN, /* ranges that end in a taken branch */
	COUNT_NOT_TAKEN, /* ranges that end in a branch not taken, or in an ISB */
	COUNT_CUT, /* ranges that an exception or the end of the image cut short */
	COUNT_DIRECT, /* taken direct branches: (from, to) */
	COUNT_INDIRECT, /* taken indirect branches; to is 0 if unknown or in another binary */
	COUNT_ENTRIES, /* indirect branches that came from elsewhere: (0, to) */
	COUNT_SAMPLES, /* sampled program counters: (address, address) */
	NR_COUNT_KINDS,
};

#define NR_RANGE_KINDS (COUNT_CUT + 1)

struct binary_profile {
	struct binary *binary;
	/* Kept beside the ranges, whose lengths do not give it for Thumb code. */
	u64 instructions;
	struct counts counts[NR_COUNT_KINDS];
	/* struct atom_run: from Android's branch lists, until the binary is at hand. Usually NULL. */
	GTree *atom_runs;
};

struct profile {
	GHashTable *binaries; /* struct binary -> struct binary_profile */
	struct stacks *stacks; /* NULL unless it has samples or a history */
	struct totals totals;
	bool verified; /* it was read from a file whose checksum held */
};

/* In SQL and in listings. */
const char *count_kind_name(enum count_kind kind);

struct profile *profile_new(void);
void profile_free(struct profile *profile);

/* Adds an empty entry, with a copy of @binary, if there is none. */
struct binary_profile *profile_binary(struct profile *profile, const struct binary *binary);
bool binary_profile_has_counts(const struct binary_profile *entry);
void binary_profile_merge(struct binary_profile *entry, const struct binary_profile *other,
			  u64 weight);
/* Adds @other's counts times @weight, and its totals once. Order never changes the result. */
void profile_merge(struct profile *profile, const struct profile *other, u64 weight);
/* The struct binary_profile entries by path, then build ID. They stay the profile's. */
GPtrArray *profile_sorted(const struct profile *profile);

#endif /* PROFILE_PROFILE_H */
