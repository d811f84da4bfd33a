/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the profiles in a report: a zip file from profcollect or from Android. */
#ifndef INPUT_REPORT_H
#define INPUT_REPORT_H

#include "input/input_reader.h"
#include "input/report_info.h"
#include "util/input_file.h"

#define REPORT_MAGIC "PK\3\4"

/* The directory in a report that has its held traces, if it has any. */
#define REPORT_HELD_DIR "held"

/* A damaged profile is reported, counted and skipped. Fails if every profile is damaged. */
int report_read(struct input_file *file, const struct input_reader *reader);
/* Returns NULL, with no message, unless @path is a report. The caller frees the result. */
struct report_info *report_read_info(const char *path);

#endif /* INPUT_REPORT_H */
