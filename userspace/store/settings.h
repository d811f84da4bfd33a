/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes output/config.json, in Android 14's format, and keeps the node ID, which
 * identifies this machine in reports. The caller of each function holds the
 * journal lock.
 */
#ifndef STORE_SETTINGS_H
#define STORE_SETTINGS_H

#include "store/store.h"

#define SETTINGS_FILE OUTPUT_DIR "/config.json"
#define NODE_ID_SIZE 6

struct settings {
	u64 collection_interval; /* seconds */
	u64 sampling_period; /* milliseconds */
	u64 max_trace_limit;
	const char *filter; /* NULL if there is no filter */
};

/* Writes config.json, unless the file already has exactly these settings. */
int settings_save(const struct store *store, const struct settings *settings);
/* Writes config.json with the default settings, if no drain has written the file yet. */
int settings_ensure(const struct store *store);

/* Reads the node ID. The first call generates a random ID and saves it. */
int settings_node_id(const struct store *store, u8 id[NODE_ID_SIZE]);

#endif /* STORE_SETTINGS_H */
