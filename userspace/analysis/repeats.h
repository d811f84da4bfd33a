/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Loads several inputs so that each window of a device's reports counts once.
 *
 * A device only ever folds whole profiles together. So if two profiles in its reports share a window,
 * the one in the later report includes the other. Its reports are therefore read newest first, and a
 * profile is left out if its windows have been seen. Other repeats can only be warned of.
 */
#ifndef ANALYSIS_REPEATS_H
#define ANALYSIS_REPEATS_H

#include "input/input_list.h"
#include "load/load.h"

struct repeats;

/* Moves the reports to the front of @inputs, by device and newest first, and sets their @report. */
void repeats_sort_inputs(GArray *inputs);

struct repeats *repeats_new(void);
/* Like load_parts(). The inputs must come in their sorted order, and must outlive @repeats. */
int repeats_load(struct repeats *repeats, const struct weighted_input *input,
		 const struct load_options *options, part_fn fn, void *context);
/* Whether some trace has been passed on twice. */
bool repeats_remain(const struct repeats *repeats);
/* Warns of trace that counts twice, and of what @options->since has left out in doubt. */
void repeats_warn(const struct repeats *repeats);
void repeats_free(struct repeats *repeats);

#endif /* ANALYSIS_REPEATS_H */
