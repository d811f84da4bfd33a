// SPDX-License-Identifier: GPL-2.0
/*
 * A reset writes no journal, because it must work on a full disk. If interrupted,
 * it can be repeated.
 */
#include "store/reset.h"

#include "store/journal.h"
#include "store/report.h"
#include "store/settings.h"
#include "store/text_store.h"

static int remove_files(const struct store *store, const GArray *files)
{
	int err = 0;

	store_for_each(file, files)
		err = err ?: store_remove(store, file->name);
	if (err || !files->len)
		return err;
	return store_sync_parent(store, g_array_index(files, struct store_file, 0).name);
}

static int remove_by_suffix(const struct store *store, const char *dir, const char *suffix)
{
	g_autoptr(GArray) files = NULL;

	return store_list(store, dir, suffix, &files) ?: remove_files(store, files);
}

static int remove_all(const struct store *store)
{
	g_autoptr(GArray) reports = NULL;
	int err;

	report_remove_staged(store);
	err = store_remove(store, STAGED_TRACE) ?: store_remove(store, STAGED_PROFILE);
	err = err ?: store_remove(store, SETTINGS_FILE);
	err = err ?: remove_by_suffix(store, TRACE_DIR, TRACE_SUFFIX);
	err = err ?: remove_by_suffix(store, HELD_DIR, TRACE_SUFFIX);
	err = err ?: remove_by_suffix(store, OUTPUT_DIR, PROFILE_SUFFIX);
	err = err ?: remove_by_suffix(store, OUTBOX_DIR, REPORT_SUFFIX) ?: sent_forget_all(store);
	err = err ?: remove_by_suffix(store, COPIES_DIR, "");
	err = err ?: text_store_remove_others(store, 0);
	err = err ?: report_list(store, &reports);
	return err ?: remove_files(store, reports);
}

int reset_store(const struct store *store)
{
	int output_lock = journal_lock_output(store);
	int lock = output_lock < 0 ? output_lock : journal_lock(store);
	int err = lock < 0 ? lock : remove_all(store);

	journal_unlock(lock);
	journal_unlock(output_lock);
	return err;
}
