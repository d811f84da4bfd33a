/* SPDX-License-Identifier: GPL-2.0 */
/* Reads and searches the call stacks of an input. */
#ifndef SELFTESTS_SAMPLED_STACKS_H
#define SELFTESTS_SAMPLED_STACKS_H

#include "symbols/named_stacks.h"

struct named_stacks *read_stacks(const char *path);
/* Counts the samples whose stacks, written as "process;outer;inner;", match @glob. */
u64 samples_matching(const struct named_stacks *named, const char *glob);

#endif /* SELFTESTS_SAMPLED_STACKS_H */
