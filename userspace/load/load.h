/* SPDX-License-Identifier: GPL-2.0 */
/* Turns any input into profiles. Captures are decoded on several threads. */
#ifndef LOAD_LOAD_H
#define LOAD_LOAD_H

#include "decode/thread_totals.h"
#include "input/input.h"
#include "load/options.h"

/* One decoded capture, or one stored profile. It is valid only during the callback. */
struct input_part {
	const struct profile *profile;
	const struct capture *capture; /* NULL for a stored profile */
	const GArray *threads; /* struct thread_total; NULL for a stored profile */
};

typedef int (*part_fn)(void *context, const struct input_part *part);

/*
 * Between these two calls, all inputs that are loaded with @options form one sequence of call events.
 * Otherwise each input does. load_end() returns the error of the events' consumer.
 */
void load_begin(struct load_options *options);
int load_end(struct load_options *options);

/* Calls @fn with each part of the input, in order, from the calling thread. */
int load_parts(const char *path, const struct load_options *options, part_fn fn, void *context);
/* Sets @profile to the sum of the input's parts, or to NULL on failure. */
int load_profile(const char *path, const struct load_options *options, struct profile **profile);

#endif /* LOAD_LOAD_H */
