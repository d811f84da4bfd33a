/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A set of the module's windows, which says what a profile is the sum of. A window is known by its
 * number and by the instance, a random ID for each load of the module. A set is a tree of runs of
 * consecutive numbers, and is NULL while it is empty.
 */
#ifndef PROFILE_WINDOW_SET_H
#define PROFILE_WINDOW_SET_H

#include "util/util.h"

struct window_run {
	u64 instance;
	u32 first;
	u32 last;
};

void window_set_add(GTree **set, struct window_run run);
void window_set_merge(GTree **set, GTree *other);
u64 window_set_size(GTree *set);
/* Returns how many windows are in both sets. The time that this takes depends on @small. */
u64 window_set_count_common(GTree *large, GTree *small);

static inline bool window_set_includes(GTree *set, GTree *part)
{
	return window_set_count_common(set, part) == window_set_size(part);
}

/* The stored form is an array of numbers, two for each run: the instance, and first << 32 | last. */
GArray *window_set_pack(GTree *set);
/* Adds to @set. Returns false if the numbers are malformed. */
bool window_set_unpack(GTree **set, const u64 *numbers, size_t len);

#endif /* PROFILE_WINDOW_SET_H */
