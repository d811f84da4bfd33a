/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the profiles in a report: a zip file from profcollect or from Android. */
#ifndef INPUT_REPORT_H
#define INPUT_REPORT_H

#include "input/input_reader.h"
#include "util/input_file.h"

/* The directory in a report that has its held traces, if it has any. */
#define REPORT_HELD_DIR "held"

/* A damaged profile is reported, counted and skipped. Fails if every profile is damaged. */
int report_read(struct input_file *file, const struct input_reader *reader);

#endif /* INPUT_REPORT_H */
