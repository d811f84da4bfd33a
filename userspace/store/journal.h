/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The data directory's locks, and the journal that makes a group of changes
 * atomic.
 *
 * New files are first written under hidden names. The renames and removals that
 * put them in place are then written atomically to a journal file, and only then
 * carried out. journal_lock() replays any journal that it finds, so a process may
 * die at any point.
 *
 * Each locking function returns a descriptor for journal_unlock(), or a negative
 * errno.
 */
#ifndef STORE_JOURNAL_H
#define STORE_JOURNAL_H

#include "store/store.h"

/*
 * A file in STATE_DIR. A process that has to wait for the output lock updates the
 * file's timestamps, which tells the daemon to release the lock.
 */
#define OUTPUT_LOCK_NAME "output.lock"

/*
 * Takes the journal lock, which guards every rename and removal, the drain's
 * cursor and config.json. Never hold it while waiting for the ring or a window.
 */
int journal_lock(const struct store *store);
/*
 * Takes the output lock, which guards output/, report/ and the decoding of traces.
 * It is a separate lock because decoding is slow, and must not delay a drain. Take
 * it before the journal lock.
 */
int journal_lock_output(const struct store *store);
/* Like journal_lock_output(), but returns -EWOULDBLOCK, with no message, instead of waiting. */
int journal_try_lock_output(const struct store *store);
/* Takes the lock that allows one daemon for each data directory. Fails instead of waiting. */
int journal_lock_daemon(const struct store *store);
/* Releases any of these locks. Does nothing if @lock is negative. */
void journal_unlock(int lock);

/* These two append a step to @steps, which starts as an empty string. */
void journal_rename(GString *steps, const char *from, const char *to);
void journal_remove(GString *steps, const char *name);

/*
 * Carries out @steps atomically. The caller holds the journal lock. After a
 * failure the journal may still be replayed, so take the lock again before staging
 * another file.
 */
int journal_commit(const struct store *store, const GString *steps);
/* Calls journal_commit() with the journal lock taken. */
int journal_lock_and_commit(const struct store *store, const GString *steps);

#endif /* STORE_JOURNAL_H */
