/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Random programs, a random path through them, its trace, and the counts that the
 * path really had. Two threads have different binaries at one address, and a third
 * runs 32-bit code.
 */
#ifndef UNIT_RANDOM_RUN_H
#define UNIT_RANDOM_RUN_H

#include "encoder.h"
#include "profile/profile.h"

#define NOP 0xd503201f
#define RET 0xd65f03c0

#define RUN_BINARIES 3
#define RUN_INSTRUCTIONS 300

struct random_run {
	GRand *rand;
	bool ete;
	bool speculates;
	char *dir;
	struct binary binaries[RUN_BINARIES];
	u32 code[RUN_BINARIES][RUN_INSTRUCTIONS];
	int targets[RUN_BINARIES][RUN_INSTRUCTIONS]; /* of direct branches */
	struct encoder encoder;
	struct profile *truth;
};

struct random_run *random_run_new(u32 seed, int nr_blocks);
void random_run_free(struct random_run *run);
/* Saves @packets as a window of @run, in chunks of random sizes, and gives the file's path. */
char *random_run_save(struct random_run *run, const GByteArray *packets, int gap_percent);

#endif /* UNIT_RANDOM_RUN_H */
