/* SPDX-License-Identifier: GPL-2.0 */
/* Why a profile is empty, and what to do about what it lost. */
#ifndef PROFILE_DIAGNOSE_H
#define PROFILE_DIAGNOSE_H

#include "profile/profile.h"

/*
 * Fails with -ENODATA unless the profile has counts. The message starts with
 * @name, and gives the cause and the count at each stage.
 */
int profile_require_counts(const struct profile *profile, const char *name);
/* The same, but call stacks will do. */
int profile_require_content(const struct profile *profile, const char *name);

/* A plural noun phrase that can follow the count. */
const char *loss_description(enum loss loss);
/* The knob or the action that prevents it, or why none is needed. */
const char *loss_advice(enum loss loss);

#endif /* PROFILE_DIAGNOSE_H */
