/* SPDX-License-Identifier: GPL-2.0 */
/* Reads and writes the profiles of the data directory. */
#ifndef STORE_PROFILE_FILE_H
#define STORE_PROFILE_FILE_H

#include "load/load.h"
#include "store/store.h"

/* Loads a trace or a profile. Returns NULL, after printing why, if the file cannot be read. */
struct profile *profile_file_load(const struct store *store, const char *name,
				  const struct load_options *options);
/* Writes @profile to STAGED_PROFILE. */
int profile_file_stage(const struct store *store, const struct profile *profile);

#endif /* STORE_PROFILE_FILE_H */
