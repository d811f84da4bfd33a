/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses the provider of a window. */
#ifndef KMOD_WINDOW_PROVIDERS_H
#define KMOD_WINDOW_PROVIDERS_H

#include "provider.h"

/* The provider of the next window, or an error pointer and @why. */
const struct pc_provider *pc_provider_choose(const char **why);
/* Opens @wanted or, for PROFCOLLECT_PROVIDER_NONE, the one that the knob chooses. */
const struct pc_provider *pc_provider_open(enum profcollect_provider wanted, u32 frequency,
					   const char **why);
int pc_provider_put_status(struct sk_buff *skb);

#endif /* KMOD_WINDOW_PROVIDERS_H */
