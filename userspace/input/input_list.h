/* SPDX-License-Identifier: GPL-2.0 */
/* The list of inputs, with their weights, that a command line names. */
#ifndef INPUT_INPUT_LIST_H
#define INPUT_INPUT_LIST_H

#include "input/report_info.h"

struct weighted_input {
	char *path;
	u64 weight; /* multiplies the input's counts */
	struct report_info *report; /* NULL unless the input is known to be a report */
};

static inline const struct weighted_input *inputs_at(const GArray *inputs, guint index)
{
	return &g_array_index(inputs, struct weighted_input, index);
}

/* Returns what messages call @inputs, of which there must be at least one. */
static inline const char *inputs_name(const GArray *inputs)
{
	return inputs->len > 1 ? "the inputs" : inputs_at(inputs, 0)->path;
}

/* Allocates an empty array of struct weighted_input, which owns the paths. */
GArray *inputs_new(void);
void inputs_add(GArray *inputs, const char *path, u64 weight);
/*
 * Adds a comma-separated list of paths. An item "@FILE" stands for the paths that FILE lists, and a
 * directory for the inputs under it.
 */
int inputs_add_list(GArray *inputs, const char *list, u64 weight);
/* Fails if @inputs is empty. */
int inputs_require(const GArray *inputs);
/* Fails if writing to @path would overwrite one of @inputs. */
int inputs_check_overwrite(const GArray *inputs, const char *path);

#endif /* INPUT_INPUT_LIST_H */
