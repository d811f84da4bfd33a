/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the profiles of a report: ours or Android's. */
#ifndef INPUT_REPORT_H
#define INPUT_REPORT_H

#include "input/input_reader.h"
#include "util/input_file.h"

/* A damaged profile is named, counted and skipped, unless none is whole. */
int report_read(struct input_file *file, const struct input_reader *reader);

#endif /* INPUT_REPORT_H */
