/* SPDX-License-Identifier: GPL-2.0 */
/* The callbacks through which every input format passes on what it has read. */
#ifndef INPUT_INPUT_READER_H
#define INPUT_INPUT_READER_H

#include "input/capture.h"
#include "profile/profile.h"
#include "util/input_file.h"

/*
 * Each callback takes ownership of its capture or profile, even if the callback
 * fails. A callback that returns a negative errno stops the reading.
 */
struct input_reader {
	int (*capture)(void *context, struct capture *capture);
	int (*profile)(void *context, struct profile *profile);
	void *context;
	/*
	 * Takes a held trace from a report, and @partial, the profile that the device made of that
	 * same trace, or NULL. If this callback is NULL, only @partial is passed on, to profile().
	 */
	int (*held_trace)(void *context, struct input_file *trace, struct profile *partial);
};

#endif /* INPUT_INPUT_READER_H */
