/* SPDX-License-Identifier: GPL-2.0 */
/* Deletes the collected data from the data directory. */
#ifndef STORE_RESET_H
#define STORE_RESET_H

#include "store/store.h"

/*
 * Takes the output and journal locks, and removes the traces, profiles, reports
 * and config.json. Leaves state/ and all other files.
 */
int reset_store(const struct store *store);

#endif /* STORE_RESET_H */
