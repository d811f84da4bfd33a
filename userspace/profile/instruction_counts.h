/* SPDX-License-Identifier: GPL-2.0 */
/* Computes how often each instruction ran, by summing a binary's overlapping ranges. */
#ifndef PROFILE_INSTRUCTION_COUNTS_H
#define PROFILE_INSTRUCTION_COUNTS_H

#include "profile/profile.h"

#define A64_INSTRUCTION_SIZE 4

/* Consecutive instructions that each ran @count times. */
struct instruction_count {
	u64 start;
	u64 end; /* exclusive */
	u64 count;
};

/*
 * Returns an array of struct instruction_count in order of address, for the caller to free. A
 * range gives only the address of its last instruction, which is taken to be @last_size bytes
 * long.
 */
GArray *instruction_counts_of(const struct binary_profile *entry, unsigned int last_size);

#endif /* PROFILE_INSTRUCTION_COUNTS_H */
