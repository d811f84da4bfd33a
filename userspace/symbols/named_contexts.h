/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the calling contexts of trace into symbolized stacks, which are weighted by instructions. */
#ifndef SYMBOLS_NAMED_CONTEXTS_H
#define SYMBOLS_NAMED_CONTEXTS_H

#include "symbols/named_stacks.h"

/* Like named_stacks_new(). Addresses that have the same frames share a site. */
struct named_stacks *named_contexts_new(const struct stacks *contexts, struct images *images);

#endif /* SYMBOLS_NAMED_CONTEXTS_H */
