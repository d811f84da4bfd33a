/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads a perf.data file from Linux perf or simpleperf, as one capture: of its cs_etm trace or, if
 * it has none, of its samples.
 */
#ifndef INPUT_PERF_DATA_H
#define INPUT_PERF_DATA_H

#include "input/input_reader.h"
#include "input/perf_file.h"

/* Android 14 and 15 store a branch list in place of the trace. That file is read as a profile. */
int perf_data_read(struct input_file *file, const struct input_reader *reader);

/* Whether "perf record --kcore" has written @dir. */
bool perf_data_is_directory(const char *dir);
/* Reads such a directory. The kernel's code then comes from the directory. */
int perf_data_read_directory(const char *dir, const struct input_reader *reader);

#endif /* INPUT_PERF_DATA_H */
