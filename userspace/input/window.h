/* SPDX-License-Identifier: GPL-2.0 */
/* Builds a capture from the records of one window. */
#ifndef INPUT_WINDOW_H
#define INPUT_WINDOW_H

#include "etmtrace/reader.h"
#include "input/capture.h"

/* Allocates a capture that has no window and no trace yet. Takes a reference to @file. */
struct capture *window_capture_new(struct input_file *file);
/*
 * Adds @record, the current record of @iter. Returns false if the record is
 * malformed or contradicts the window's earlier records. Some of its entries may
 * have been added even then.
 */
bool window_capture_add(struct capture *capture, struct record_iter *iter,
			const struct record *record);
/* Makes the capture ready to decode. The window need not have had its WINDOW_END record. */
int window_capture_finish(struct capture *capture);

#endif /* INPUT_WINDOW_H */
