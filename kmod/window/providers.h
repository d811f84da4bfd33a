/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Chooses the provider of a window. With provider=auto, a window samples if this machine cannot
 * trace, and also if trace has failed to start several times in a row.
 */
#ifndef KMOD_WINDOW_PROVIDERS_H
#define KMOD_WINDOW_PROVIDERS_H

#include "provider.h"

/*
 * Returns the provider that the next window would use, or an ERR_PTR(). Sets @problem to what the
 * owner of the machine should know, as a "keyword: sentence", or to NULL.
 */
const struct pc_provider *pc_provider_choose(const char **problem);
/*
 * Calls @start with the provider @wanted or, if that is 0, with those that the "provider" knob
 * allows, until one starts. Returns the result of the last call. Only the worker calls this.
 */
int pc_provider_start(enum profcollect_provider wanted,
		      int (*start)(const struct pc_provider *provider, void *context),
		      void *context);
/* Adds every provider's attributes to a STATUS reply. */
int pc_provider_put_status(struct sk_buff *skb);

#endif /* KMOD_WINDOW_PROVIDERS_H */
