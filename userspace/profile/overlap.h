/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Detects inputs that contain the same trace. For example, each report from a device includes
 * the earlier reports until the device is reset. The table has a fixed size, so some repeats
 * can be missed among very many profiles.
 */
#ifndef PROFILE_OVERLAP_H
#define PROFILE_OVERLAP_H

#include "profile/profile.h"

struct overlap;

struct overlap *overlap_new(void);
/*
 * Records that @profile came from the input called @input. Inputs are compared by the address
 * of that string, which must outlive @overlap.
 */
void overlap_add(struct overlap *overlap, const struct profile *profile, const char *input);
/* Warns if any trace was repeated, and frees @overlap. */
void overlap_finish(struct overlap *overlap);

#endif /* PROFILE_OVERLAP_H */
