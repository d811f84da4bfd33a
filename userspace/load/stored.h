/* SPDX-License-Identifier: GPL-2.0 */
/* Applies the load options to a stored profile. */
#ifndef LOAD_STORED_H
#define LOAD_STORED_H

#include "load/options.h"
#include "profile/profile.h"

/* Removes the excluded binaries, and turns atom runs into ranges if their binary can be found. */
void stored_profile_prepare(struct profile *profile, const struct load_options *options);

#endif /* LOAD_STORED_H */
