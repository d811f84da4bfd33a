/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A layout is the array of a view's regions. Threads that have the same mappings share one, so that
 * their cost is not the number of threads times the number of mappings.
 */
#ifndef INPUT_LAYOUTS_H
#define INPUT_LAYOUTS_H

#include "input/region.h"

/* Appends the struct region of every mapping that @key stands for. They may overlap. */
typedef void (*layout_collect_fn)(GBytes *key, GArray *regions);

struct layouts *layouts_new(void);
void layouts_free(struct layouts *layouts);
/*
 * Returns a reference to the layout of @key, and calls @collect if that is not in the cache. Several
 * threads may call this at once.
 */
GBytes *layouts_get(struct layouts *layouts, GBytes *key, layout_collect_fn collect);

#endif /* INPUT_LAYOUTS_H */
