/* SPDX-License-Identifier: GPL-2.0 */
/* Sums the flow events of one capture into a profile. */
#ifndef LOAD_TALLY_H
#define LOAD_TALLY_H

#include "decode/thread_totals.h"
#include "profile/flow.h"
#include "profile/profile.h"

struct tally {
	struct flow_consumer consumer; /* must be first */
	struct profile *profile;
	GHashTable *threads; /* from thread_totals_new() */
	/* The latest lookup in @profile. Consecutive events are mostly of one binary. */
	const struct binary *last_binary;
	struct binary_profile *last_entry;
};

void tally_init(struct tally *tally);
/* Moves everything from @other into @tally, and clears @other. */
void tally_merge(struct tally *tally, struct tally *other);
void tally_clear(struct tally *tally);
/* Multiplies the counts, but not the totals, by @factor, which is at least 1. */
void tally_scale(struct tally *tally, double factor);

#endif /* LOAD_TALLY_H */
