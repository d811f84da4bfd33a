/* SPDX-License-Identifier: GPL-2.0 */
/* The callbacks through which every input format passes on what it has read. */
#ifndef INPUT_INPUT_READER_H
#define INPUT_INPUT_READER_H

#include "input/capture.h"
#include "profile/profile.h"

/*
 * Each callback takes ownership of its capture or profile, even if the callback
 * fails. A callback that returns a negative errno stops the reading.
 */
struct input_reader {
	int (*capture)(void *context, struct capture *capture);
	int (*profile)(void *context, struct profile *profile);
	void *context;
};

#endif /* INPUT_INPUT_READER_H */
