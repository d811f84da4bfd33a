/* SPDX-License-Identifier: GPL-2.0 */
/* The list of inputs, with their weights, that the command line of "inject" or "query" names. */
#ifndef INPUT_INPUT_LIST_H
#define INPUT_INPUT_LIST_H

#include "util/util.h"

struct weighted_input {
	char *path;
	u64 weight; /* multiplies the input's counts */
};

static inline const struct weighted_input *inputs_at(const GArray *inputs, guint index)
{
	return &g_array_index(inputs, struct weighted_input, index);
}

/* Allocates an empty array of struct weighted_input, which owns the paths. */
GArray *inputs_new(void);
void inputs_add(GArray *inputs, const char *path, u64 weight);
/* Adds a comma-separated list of paths. An item "@FILE" stands for the paths that FILE lists. */
int inputs_add_list(GArray *inputs, const char *list, u64 weight);
/* Fails if writing to @path would overwrite one of @inputs. */
int inputs_check_overwrite(const GArray *inputs, const char *path);

#endif /* INPUT_INPUT_LIST_H */
