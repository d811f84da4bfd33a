// SPDX-License-Identifier: GPL-2.0
#include "store/journal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * Holds pairs of NUL-terminated names: rename the first to the second, or remove
 * it if that is empty.
 */
#define JOURNAL_FILE STATE_DIR "/journal"
#define JOURNAL_LOCK STATE_DIR "/lock"
#define OUTPUT_LOCK STATE_DIR "/" OUTPUT_LOCK_NAME
#define LOCK_TRIES_PER_SECOND 100

void journal_rename(GString *steps, const char *from, const char *to)
{
	g_string_append_len(steps, from, (gssize)strlen(from) + 1);
	g_string_append_len(steps, to, (gssize)strlen(to) + 1);
}

void journal_remove(GString *steps, const char *name)
{
	journal_rename(steps, name, "");
}

static const char *next_name(const char *name)
{
	return name + strlen(name) + 1;
}

/* A data directory may come from another machine, so names that lead outside it are rejected. */
static bool well_formed(const char *steps, size_t size)
{
	size_t count = 0;

	if (size && steps[size - 1])
		return false;
	for (const char *name = steps; name < steps + size; name = next_name(name), count++)
		if (*name == '/' || strstr(name, "../"))
			return false;
	return count % 2 == 0;
}

static int sync_parents(const struct store *store, const char *steps, size_t size)
{
	g_autoptr(GHashTable) synced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	int err = 0;

	for (const char *name = steps; name < steps + size && !err; name = next_name(name))
		if (*name && g_hash_table_add(synced, g_path_get_dirname(name)))
			err = store_sync_parent(store, name);
	return err;
}

/*
 * A step whose source is missing has already been done, because no name is reused
 * while the journal file exists.
 */
static int apply_steps(const struct store *store, const char *steps, size_t size)
{
	const char *from, *to;
	int err = 0;

	for (from = steps; from < steps + size && !err; from = next_name(to)) {
		to = next_name(from);
		if (!*to)
			err = store_remove(store, from);
		else if (store_has(store, from) && renameat(store->fd, from, store->fd, to))
			err = fail_errno("cannot rename %s/%s to %s", store->path, from, to);
	}
	err = err ?: sync_parents(store, steps, size);
	err = err ?: store_remove(store, JOURNAL_FILE);
	return err ?: store_sync_parent(store, JOURNAL_FILE);
}

static int replay_journal(const struct store *store)
{
	g_autofree char *steps = NULL;
	size_t size;
	int err;

	err = store_read(store, JOURNAL_FILE, &steps, &size);
	if (err || !steps)
		return err;
	if (!well_formed(steps, size))
		return fail(EBADMSG, "%s/%s is damaged; remove it to continue", store->path,
			    JOURNAL_FILE);
	return apply_steps(store, steps, size);
}

static int open_lock(const struct store *store, const char *name)
{
	int fd = openat(store->fd, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	return fd < 0 ? store_fail_unusable(store->path, errno) : fd;
}

/* Prints no message for -EWOULDBLOCK, which only LOCK_NB in @flags can cause. */
static int take_lock(const struct store *store, const char *name, int flags)
{
	int fd = open_lock(store, name), err;

	if (fd < 0 || !flock(fd, LOCK_EX | flags))
		return fd;
	err = errno == EWOULDBLOCK ? -EWOULDBLOCK :
				     fail_errno("cannot lock %s/%s", store->path, name);
	close(fd);
	return err;
}

/* The lock is usually held for milliseconds, so a short wait is not worth a message. */
static int wait_for_journal_lock(const struct store *store)
{
	for (int tries = 0; tries < LOCK_TRIES_PER_SECOND; tries++) {
		int lock = take_lock(store, JOURNAL_LOCK, LOCK_NB);

		if (lock != -EWOULDBLOCK)
			return lock;
		g_usleep(G_USEC_PER_SEC / LOCK_TRIES_PER_SECOND);
	}
	pr_warn("waiting for another profcollectctl to release %s/%s", store->path, JOURNAL_LOCK);
	return take_lock(store, JOURNAL_LOCK, 0);
}

int journal_lock(const struct store *store)
{
	int lock = wait_for_journal_lock(store);
	int err = lock < 0 ? lock : replay_journal(store);

	if (err)
		journal_unlock(lock);
	return err ?: lock;
}

static int take_output_lock(const struct store *store, int flags)
{
	int lock = take_lock(store, OUTPUT_LOCK, flags), journal;

	if (lock < 0)
		return lock;

	/*
	 * Replay the journal now. The previous holder of the output lock may have died
	 * during a commit, and its staged file must not be overwritten.
	 */
	journal = journal_lock(store);
	journal_unlock(journal < 0 ? lock : journal);
	return journal < 0 ? journal : lock;
}

int journal_try_lock_output(const struct store *store)
{
	return take_output_lock(store, LOCK_NB);
}

int journal_lock_output(const struct store *store)
{
	int lock = journal_try_lock_output(store);

	if (lock != -EWOULDBLOCK)
		return lock;
	pr_warn("waiting for another profcollectctl to finish processing");
	utimensat(store->fd, OUTPUT_LOCK, NULL, 0);
	return take_output_lock(store, 0);
}

int journal_lock_daemon(const struct store *store)
{
	int fd = open_lock(store, STATE_DIR "/daemon.lock");

	/*
	 * Unlike flock(), lockf() is not inherited by the worker, which can briefly
	 * outlive the daemon.
	 */
	if (fd < 0 || !lockf(fd, F_TLOCK, 0))
		return fd;
	close(fd);
	return fail(EBUSY, "a daemon is already serving %s", store->path);
}

void journal_unlock(int lock)
{
	if (lock >= 0)
		close(lock);
}

int journal_commit(const struct store *store, const GString *steps)
{
	int err = store_write(store, JOURNAL_FILE, steps->str, steps->len);

	return err ?: apply_steps(store, steps->str, steps->len);
}

int journal_lock_and_commit(const struct store *store, const GString *steps)
{
	int lock = journal_lock(store);
	int err = lock < 0 ? lock : journal_commit(store, steps);

	journal_unlock(lock);
	return err;
}
