/* SPDX-License-Identifier: GPL-2.0 */
/* Does to a stored profile what decoding does to trace. */
#ifndef LOAD_STORED_H
#define LOAD_STORED_H

#include "load/options.h"
#include "profile/profile.h"

/* Leaves out the binaries that @options do, and follows Android's runs where the code is at hand. */
void stored_profile_prepare(struct profile *profile, const struct load_options *options);

#endif /* LOAD_STORED_H */
