/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Generates random programs and a random path through them, with the path's trace and its true
 * counts. There are three threads: two map different binaries at the same address, and the third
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
	bool ete; /* the trace unit is an ETE, not an ETMv4 */
	bool speculates; /* the saved file says that the trace unit traces speculatively */
	char *dir; /* holds the binaries */
	struct binary binaries[RUN_BINARIES];
	u32 code[RUN_BINARIES][RUN_INSTRUCTIONS];
	int targets[RUN_BINARIES][RUN_INSTRUCTIONS]; /* each direct branch's target, as an index */
	struct encoder encoder; /* holds the trace of the path */
	struct profile *truth; /* the counts that a decoder should find */
};

/* Generates the programs, and a path of at least @nr_blocks basic blocks. */
struct random_run *random_run_new(u32 seed, int nr_blocks);
void random_run_free(struct random_run *run);
/*
 * Saves @packets as a trace file of one window with @run's mappings. The chunks have random sizes,
 * and about @gap_percent of them are marked as following a gap. The caller frees the returned path.
 */
char *random_run_save(struct random_run *run, const GByteArray *packets, int gap_percent);

#endif /* UNIT_RANDOM_RUN_H */
