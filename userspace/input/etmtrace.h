/* SPDX-License-Identifier: GPL-2.0 */
/* The module's own recordings: one capture for each window, one stream for each CPU. */
#ifndef INPUT_ETMTRACE_H
#define INPUT_ETMTRACE_H

#include "input/input_reader.h"
#include "util/input_file.h"

/*
 * Damage is skipped, counted and warned of once. What belongs to no window comes
 * last, in a capture that has neither window nor streams.
 */
int etmtrace_read(struct input_file *file, const struct input_reader *reader);

#endif /* INPUT_ETMTRACE_H */
