/* SPDX-License-Identifier: GPL-2.0 */
/* Reads an Arm trace snapshot: a directory of INI files, trace buffers and memory dumps. */
#ifndef INPUT_SNAPSHOT_H
#define INPUT_SNAPSHOT_H

#include "input/input_reader.h"
#include "util/input_file.h"

int snapshot_read(const char *dir, const struct input_reader *reader);
/*
 * Reads the snapshot whose snapshot.ini is @file, for users who name that file and
 * not the directory.
 */
int snapshot_read_index(struct input_file *file, const struct input_reader *reader);

#endif /* INPUT_SNAPSHOT_H */
