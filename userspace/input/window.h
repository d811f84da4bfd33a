/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a capture from the records of one window. */
#ifndef INPUT_WINDOW_H
#define INPUT_WINDOW_H

#include "etmtrace/reader.h"
#include "input/capture.h"

/* With no window and no trace, until records are added. */
struct capture *window_capture_new(struct input_file *file);
/* Takes the record that @iter has just found. False if its body makes no sense. */
bool window_capture_add(struct capture *capture, struct record_iter *iter,
			const struct record *record);
/* Whether or not the window's last record came. */
int window_capture_finish(struct capture *capture);

#endif /* INPUT_WINDOW_H */
