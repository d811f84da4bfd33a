/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses the provider of a window. */
#ifndef KMOD_WINDOW_PROVIDERS_H
#define KMOD_WINDOW_PROVIDERS_H

#include "provider.h"

/* Returns the provider that the next window would use, or an ERR_PTR() with @why set. */
const struct pc_provider *pc_provider_choose(const char **why);
/*
 * Opens and returns the provider @wanted, or returns an ERR_PTR() with @why set. If @wanted or
 * @frequency is 0, the "provider" or "sample_frequency" knob applies.
 */
const struct pc_provider *pc_provider_open(enum profcollect_provider wanted, u32 frequency,
					   const char **why);
/* Adds every provider's attributes to a STATUS reply. */
int pc_provider_put_status(struct sk_buff *skb);

#endif /* KMOD_WINDOW_PROVIDERS_H */
