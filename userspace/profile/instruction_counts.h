/* SPDX-License-Identifier: GPL-2.0 */
/* How often each instruction ran: a binary's ranges, which overlap, summed. */
#ifndef PROFILE_INSTRUCTION_COUNTS_H
#define PROFILE_INSTRUCTION_COUNTS_H

#include "profile/profile.h"

#define A64_INSTRUCTION_SIZE 4

/* Consecutive instructions that each ran @count times. */
struct instruction_count {
	u64 start;
	u64 end; /* excluded */
	u64 count;
};

/* An array of struct instruction_count in order of address. A range's last instruction is @last_size long. */
GArray *instruction_counts_of(const struct binary_profile *entry, unsigned int last_size);

#endif /* PROFILE_INSTRUCTION_COUNTS_H */
