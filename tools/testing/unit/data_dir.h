/* SPDX-License-Identifier: GPL-2.0 */
/* Builds data directories whose traces hold a known number of instructions, to test the store. */
#ifndef UNIT_DATA_DIR_H
#define UNIT_DATA_DIR_H

#include "load/load.h"
#include "store/store.h"

/* An arm64 program of one instruction, which branches to itself. */
struct spinner {
	struct binary binary;
	struct segment segment;
};

/* Builds a spinner in a new scratch directory. Every spinner has a different build ID. */
struct spinner *spinner_build(void);
void spinner_free(struct spinner *spinner);

typedef struct spinner spinner_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(spinner_t, spinner_free)

/*
 * Opens a new, empty data directory, and sets $PROFCOLLECT_DIR to its path. The store stays valid
 * until the next call. Skips the test if the caller has access to a loaded module.
 */
const struct store *data_dir_new(void);
/* Adds trace/@stem.etmtrace: one window, in which each listed spinner runs @instructions times. */
void data_dir_add(const struct store *store, const char *stem, unsigned int instructions,
		  ...) G_GNUC_NULL_TERMINATED;
/* Each window has the next number, and begins a minute after the last. Returns that Unix time. */
s64 data_dir_next_time(void);
/*
 * Adds an empty report whose UUID holds the Unix time @seconds.
 * Returns the report's name in the store, which the caller frees.
 */
char *data_dir_add_report(const struct store *store, s64 seconds);

/* Counts the files in the store's @dir whose names end in @suffix. */
unsigned int data_dir_count(const struct store *store, const char *dir, const char *suffix);
/* Sums the instructions of all the profiles in output/. */
u64 data_dir_instructions(const struct store *store);
/* Sums the instructions in the input at @path. */
u64 file_instructions(const char *path);

/* Returns options that decode on one thread. All callers share them, and their cache of images. */
const struct load_options *default_load_options(void);

#endif /* UNIT_DATA_DIR_H */
