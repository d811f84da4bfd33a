/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Execution counts for the functions of programs/counted.h. They are keyed by name, so that tests
 * can compare profcollect's counts, perf's counts and the expected counts. An instruction's key is
 * "FILE FUNCTION+OFFSET", and a taken branch's key is "FILE FUNCTION+OFFSET FUNCTION+OFFSET". The
 * call of counted_work() and its return are not counted.
 */
#ifndef SELFTESTS_CODE_COUNTS_H
#define SELFTESTS_CODE_COUNTS_H

#include "profile/profile.h"

struct code_counts {
	GTree *instructions; /* key -> count */
	GTree *branches;
};

struct code_counts count_in_profile(const struct profile *profile);
/* Has perf trace and decode @command, a list of words. It runs on one CPU unless @all_cpus. */
struct code_counts count_with_perf(bool all_cpus, const char *command);

/* How often the first instruction of @function ran. */
u64 nr_entries(const struct code_counts *counts, const char *file, const char *function);
/* How many branches went to the first instruction of @function. */
u64 nr_calls(const struct code_counts *counts, const char *file, const char *function);
/* How many branches were taken within @function. */
u64 nr_loop_branches(const struct code_counts *counts, const char *file, const char *function);

/*
 * Prints each of @counts that is greater than the same count in @limit, and returns how many there
 * are. @label says in the message where @counts came from.
 */
int report_excess(const struct code_counts *counts, const struct code_counts *limit,
		  const char *label);

#endif /* SELFTESTS_CODE_COUNTS_H */
