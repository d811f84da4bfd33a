/* SPDX-License-Identifier: GPL-2.0 */
/* Reads an .etmtrace file as one capture for each window, with one stream for each CPU. */
#ifndef INPUT_ETMTRACE_H
#define INPUT_ETMTRACE_H

#include "input/input_reader.h"
#include "util/input_file.h"

/*
 * Damage is skipped and counted, and causes one warning for the whole file. Damage
 * outside any window is counted in a final capture that has no window and no
 * streams.
 */
int etmtrace_read(struct input_file *file, const struct input_reader *reader);

#endif /* INPUT_ETMTRACE_H */
