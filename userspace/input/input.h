/* SPDX-License-Identifier: GPL-2.0 */
/* Recognises an input's format by its content, and reads the input as captures or profiles. */
#ifndef INPUT_INPUT_H
#define INPUT_INPUT_H

#include "input/input_reader.h"

/* Calls @reader with each capture or stored profile in the file or snapshot directory @path. */
int input_read(const char *path, const struct input_reader *reader);
/* Whether the directory @path is a single input: a snapshot, or the output of "perf record --kcore". */
bool input_is_directory(const char *path);

#endif /* INPUT_INPUT_H */
