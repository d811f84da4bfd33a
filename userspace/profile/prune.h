/* SPDX-License-Identifier: GPL-2.0 */
/* Bounds the size of a tree of stacks. Both functions return a smaller tree, and free the old one. */
#ifndef PROFILE_PRUNE_H
#define PROFILE_PRUNE_H

#include "profile/stacks.h"

struct stacks *prune_stacks(struct stacks *stacks, u32 max_nodes);
/* @max_size counts nodes and counts. */
struct stacks *prune_contexts(struct stacks *contexts, u32 max_size);

#endif /* PROFILE_PRUNE_H */
