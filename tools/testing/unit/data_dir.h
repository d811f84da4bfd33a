/* SPDX-License-Identifier: GPL-2.0 */
/* Data directories that hold traces of a known length, for the tests of the store. */
#ifndef UNIT_DATA_DIR_H
#define UNIT_DATA_DIR_H

#include "load/load.h"
#include "store/store.h"

/* An arm64 program of one instruction, which branches to itself. */
struct spinner {
	struct binary binary;
	struct segment segment;
};

/* Each is another build, in a directory of its own. */
struct spinner *spinner_build(void);

/* A new, empty data directory, which $PROFCOLLECT_DIR names too. Valid until the next. */
const struct store *data_dir_new(void);
/* Adds trace/@stem.etmtrace: a window in which each of the programs runs @instructions. */
void data_dir_add(const struct store *store, const char *stem, unsigned int instructions,
		  ...) G_GNUC_NULL_TERMINATED;
/* Adds an empty report whose UUID says that it was made at @seconds. Gives its name. */
char *data_dir_add_report(const struct store *store, s64 seconds);

unsigned int data_dir_count(const struct store *store, const char *dir, const char *suffix);
/* Over all of output/. */
u64 data_dir_instructions(const struct store *store);
u64 file_instructions(const char *path);

const struct load_options *default_load_options(void);

#endif /* UNIT_DATA_DIR_H */
