/* SPDX-License-Identifier: GPL-2.0 */
/* Weighs sampled program counters by their periods, which differ from one sample to the next. */
#ifndef PROFILE_WEIGHTED_SAMPLES_H
#define PROFILE_WEIGHTED_SAMPLES_H

#include "profile/profile.h"

/* Adds a sample of @address. A @period of 0 is a real period, and gives the sample no weight. */
void weighted_samples_add(struct binary_profile *entry, u64 address, u64 period);
/*
 * Returns the samples of @entry, in units of the binary's mean period. So their sum stays the
 * number of samples. A sample whose period is not known counts as 1. The caller clears the table.
 */
struct counts weighted_samples(const struct binary_profile *entry);

#endif /* PROFILE_WEIGHTED_SAMPLES_H */
