/* SPDX-License-Identifier: GPL-2.0 */
/* Downloads files from the servers in $DEBUGINFOD_URLS, through libdebuginfod and its cache. */
#ifndef SYMBOLS_DEBUGINFOD_H
#define SYMBOLS_DEBUGINFOD_H

#include "profile/binary.h"

enum remote_kind { REMOTE_EXECUTABLE, REMOTE_DEBUG_INFO, NR_REMOTE_KINDS };

/* Loads libdebuginfod. Call this once, before any thread calls debuginfod_fetch(). */
int debuginfod_start(void);
/* Returns the path of the downloaded file, for the caller to free, or NULL on failure. */
char *debuginfod_fetch(const struct build_id *id, enum remote_kind kind);

#endif /* SYMBOLS_DEBUGINFOD_H */
