/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What ran in the functions of programs/counted.h, by name, so that our counts, perf's and the
 * known ones can be compared. An instruction is "FILE FUNCTION+OFFSET", and a taken branch is
 * "FILE FUNCTION+OFFSET FUNCTION+OFFSET". The way into and out of counted_work() is left out.
 */
#ifndef SELFTESTS_TALLY_H
#define SELFTESTS_TALLY_H

#include "profile/profile.h"

struct tally {
	GTree *instructions; /* name -> count */
	GTree *branches;
};

struct tally tally_profile(const struct profile *profile);
/* Records @command with perf, on one CPU unless @all_cpus, and has perf decode it. */
struct tally tally_perf(bool all_cpus, const char *command);

/* How often the function's first instruction ran, and how many branches led there. */
u64 tally_entries(const struct tally *tally, const char *file, const char *function);
u64 tally_calls(const struct tally *tally, const char *file, const char *function);
/* How many branches were taken from the function to itself. */
u64 tally_loops(const struct tally *tally, const char *file, const char *function);

/* Prints each count of @tally that is above @limit's, and returns how many there are. */
int tally_excess(const struct tally *tally, const struct tally *limit, const char *label);

#endif /* SELFTESTS_TALLY_H */
