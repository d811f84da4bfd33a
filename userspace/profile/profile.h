/* SPDX-License-Identifier: GPL-2.0 */
/* A profile: counts for each binary, at link-time addresses, and sampled call stacks. */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "profile/atom_runs.h"
#include "profile/binary.h"
#include "profile/count_kind.h"
#include "profile/counts.h"
#include "profile/stacks.h"
#include "profile/totals.h"
#include "profile/window_set.h"

struct binary_profile {
	struct binary *binary;
	/*
	 * The number of instructions executed. Thumb instructions vary in size, so this cannot
	 * be computed from the ranges.
	 */
	u64 instructions;
	struct counts counts[NR_COUNT_KINDS];
	/* What every second window has added to the ranges and samples, to compare with the rest. */
	struct counts half;
	/*
	 * The struct atom_run entries from Android's branch lists that have not been turned
	 * into ranges, because the binary was not available. Usually NULL.
	 */
	GTree *atom_runs;
};

struct profile {
	GHashTable *binaries; /* struct binary -> struct binary_profile */
	struct stacks *stacks; /* NULL unless there are samples or a timeline */
	struct stacks *contexts; /* NULL unless the calling contexts of the counts were kept */
	GTree *windows; /* see window_set.h; profiles of the first release list none */
	struct totals totals;
	bool verified; /* the profile was read from a file, and its checksum was correct */
};

/* Returns the name of @kind, as SQL tables and text dumps show it. */
const char *count_kind_name(enum count_kind kind);

struct profile *profile_new(void);
void profile_free(struct profile *profile);

/* Returns the entry for @binary. If there is none, adds an empty entry with a copy of @binary. */
struct binary_profile *profile_get_binary(struct profile *profile, const struct binary *binary);
bool binary_profile_has_counts(const struct binary_profile *entry);
/* Adds the ranges and the samples of @entry to @sum. */
void binary_profile_sum_execution(const struct binary_profile *entry, struct counts *sum);
void binary_profile_merge(struct binary_profile *entry, const struct binary_profile *other,
			  u64 weight);
/*
 * Adds the counts and stacks of @other multiplied by @weight, and its totals unweighted. The
 * result does not depend on the order in which profiles are merged.
 */
void profile_merge(struct profile *profile, const struct profile *other, u64 weight);
/* Multiplies the counts and stacks by @factor, and rounds them. Leaves the totals alone. */
void profile_scale(struct profile *profile, double factor);
/*
 * Combines two decodings of the same trace, each of which may have found binaries that the other
 * lacked. For each binary, @profile keeps the fuller of the two sets of counts.
 */
void profile_keep_fuller(struct profile *profile, const struct profile *earlier);
/*
 * Returns text to print after the path of @binary, such as " [build 12ab...]", if @profile has
 * another binary with that path. Otherwise returns "". The caller frees it.
 */
char *profile_tell_apart(const struct profile *profile, const struct binary *binary);
/*
 * Returns an array of the struct binary_profile entries, sorted by path and then build ID. The
 * caller frees the array, but @profile still owns the entries.
 */
GPtrArray *profile_sorted(const struct profile *profile);

#endif /* PROFILE_PROFILE_H */
