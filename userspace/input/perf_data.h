/* SPDX-License-Identifier: GPL-2.0 */
/* Recordings of cs_etm by Linux perf and by simpleperf. Each is one capture. */
#ifndef INPUT_PERF_DATA_H
#define INPUT_PERF_DATA_H

#include "input/input_reader.h"
#include "input/perf_file.h"

/* Android 14 and 15 store a branch list in place of the trace, and that becomes a profile. */
int perf_data_read(struct input_file *file, const struct input_reader *reader);

#endif /* INPUT_PERF_DATA_H */
