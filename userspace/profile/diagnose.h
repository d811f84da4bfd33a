/* SPDX-License-Identifier: GPL-2.0 */
/* Messages that explain why a profile is empty, and how to avoid each kind of loss. */
#ifndef PROFILE_DIAGNOSE_H
#define PROFILE_DIAGNOSE_H

#include "profile/profile.h"

/*
 * Fails with -ENODATA if @profile has no counts. The message starts with @name, and gives the
 * likeliest cause and how much data reached each stage of decoding.
 */
int profile_require_counts(const struct profile *profile, const char *name);
/* Like profile_require_counts(), but also accepts a profile that has only call stacks. */
int profile_require_content(const struct profile *profile, const char *name);

/* Returns a plural noun phrase that describes @loss, and can follow a count. */
const char *loss_description(enum loss loss);
/* Returns advice for the user: the knob or the action that reduces @loss. */
const char *loss_advice(enum loss loss);

#endif /* PROFILE_DIAGNOSE_H */
