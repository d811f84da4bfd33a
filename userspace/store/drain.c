// SPDX-License-Identifier: GPL-2.0
/*
 * The cursor file says which record was stored last. One journal commit puts a
 * window's file in place and advances the cursor, and only then are the window's
 * records freed from the ring. A drain that dies before the commit has stored
 * nothing of the window. If it dies after the commit, the next drain starts from
 * the cursor. No window is lost or stored twice.
 */
#include "store/drain.h"

#include <endian.h>

#include "etmtrace/entries.h"
#include "etmtrace/record.h"
#include "etmtrace/writer.h"
#include "kernel/knobs.h"
#include "profile/totals.h"
#include "store/journal.h"
#include "store/settings.h"
#include "store/text_store.h"

#define STAGED_CURSOR STATE_DIR "/.cursor"
#define CURSOR_FILE STATE_DIR "/cursor"

/* The contents of CURSOR_FILE: the module's instance, and the last record that was stored. */
struct drain_cursor {
	__le64 instance;
	__le64 seq;
};

/* The state of one drain_run(). */
struct drain_pass {
	struct drain *drain;
	const char *trace_dir; /* the full path, for error messages */
	u64 instance;
	u64 stored_seq; /* the last record that is stored, or 0 */
	u64 limit; /* max_trace_limit */
	u64 used; /* bytes of trace files, including held traces */
	struct text_fetcher texts;
	/* The window being written. @file is NULL between windows. */
	FILE *file;
	struct record_writer records; /* writes to the descriptor of @file */
	s64 began; /* seconds since the epoch; this and @tag make the file's name */
	const char *tag;
};

int drain_begin(struct drain *drain, const struct store *store)
{
	*drain = (struct drain){ .store = store, .stored = g_ptr_array_new_with_free_func(g_free) };
	return module_open(&drain->module) ?: store_check_writable(store, TRACE_DIR);
}

void drain_end(struct drain *drain)
{
	g_clear_pointer(&drain->module, module_close);
	g_clear_pointer(&drain->stored, g_ptr_array_unref);
}

static bool has_ended_windows(const struct module_status *status)
{
	return status->ring_first < status->ring_readable;
}

/*
 * Reads @status, and claims the ring unless there is nothing to take from it. That exception
 * lets other commands work while "once", which has emptied the ring, waits for its window.
 */
static int claim_if_needed(struct drain *drain, struct module_status *status)
{
	int err = module_status(drain->module, status);

	if (err || !(has_ended_windows(status) || status->recording))
		return err;
	err = drain->never_waits ? module_try_claim(drain->module) : module_claim(drain->module);
	if (err)
		return err;
	/* The previous drainer may have freed records meanwhile. */
	module_status_clear(status);
	return module_status(drain->module, status);
}

static int load_cursor(struct drain_pass *pass)
{
	const struct store *store = pass->drain->store;
	g_autofree char *bytes = NULL;
	struct drain_cursor cursor;
	size_t size;
	int err;

	err = store_read(store, CURSOR_FILE, &bytes, &size);
	if (err || !bytes)
		return err;
	if (size != sizeof(cursor))
		return fail(EBADMSG, "%s/%s is damaged; remove it to continue", store->path,
			    CURSOR_FILE);
	memcpy(&cursor, bytes, size);
	if (le64toh(cursor.instance) == pass->instance)
		pass->stored_seq = le64toh(cursor.seq);
	return 0;
}

/*
 * Removes the oldest held traces that have profiles, until trace/ is within its
 * limit. A long-lived process that maps a library which has since been upgraded
 * makes every trace a held trace, and that must not stop collection.
 */
static int make_room(struct drain_pass *pass, const GArray *held)
{
	const struct store *store = pass->drain->store;

	store_for_each(file, held) {
		g_autofree char *stem = store_stem_of(file->name);
		g_autofree char *profile = store_profile_name(stem);
		int err;

		if (pass->used <= pass->limit || !store_has(store, profile))
			continue;
		err = store_remove(store, file->name);
		if (err)
			return err;
		pr_warn("removed %s/%s to make room; its partial profile is kept", store->path,
			file->name);
		pass->used -= file->size;
	}
	return 0;
}

static int measure_usage(struct drain_pass *pass)
{
	const struct store *store = pass->drain->store;
	g_autoptr(GArray) unprocessed = NULL, held = NULL;
	int err;

	err = store_list(store, TRACE_DIR, TRACE_SUFFIX, &unprocessed);
	err = err ?: store_list(store, HELD_DIR, TRACE_SUFFIX, &held);
	if (err)
		return err;
	pass->used = store_files_size(unprocessed) + store_files_size(held);
	if (!pass->used)
		return text_store_remove_others(store, pass->instance);
	/*
	 * Remove nothing while there are unprocessed traces: processing them frees space
	 * without loss.
	 */
	return pass->drain->may_make_room && !unprocessed->len ? make_room(pass, held) : 0;
}

static int begin_file(struct drain_pass *pass, const struct profcollect_record *record)
{
	struct window_begin_entry begin;
	int err;

	if (record_parse_window_begin(record, &begin)) {
		pass->began = (s64)(begin.realtime / NSEC_PER_SEC);
		pass->tag = trigger_name(begin.trigger);
	} else {
		/* Another drainer took the start of this window. */
		pass->began = time(NULL);
		pass->tag = "partial";
	}
	err = store_create(pass->drain->store, STAGED_TRACE, &pass->file);
	if (!err)
		record_writer_init(&pass->records, fileno(pass->file), pass->trace_dir);
	return err;
}

static int commit_file(struct drain_pass *pass, u64 seq)
{
	const struct drain_cursor cursor = { htole64(pass->instance), htole64(seq) };
	const struct store *store = pass->drain->store;
	g_autofree char *stem = store_new_stem(store, pass->began, pass->tag);
	g_autofree char *name = store_trace_name(stem);
	g_autoptr(GString) steps = g_string_new(NULL);
	int err;

	journal_rename(steps, STAGED_TRACE, name);
	journal_rename(steps, STAGED_CURSOR, CURSOR_FILE);
	err = store_finish(store, STAGED_TRACE, g_steal_pointer(&pass->file));
	err = err ?: store_stage(store, STAGED_CURSOR, &cursor, sizeof(cursor));
	err = err ?: journal_commit(store, steps);
	if (err)
		return err;
	pass->stored_seq = seq;
	g_ptr_array_add(pass->drain->stored, g_steal_pointer(&name));
	return 0;
}

static int write_record(void *context, const struct profcollect_record *record, size_t size)
{
	struct drain_pass *pass = context;
	int err;

	if (!pass->file) {
		if (pass->drain->end && record_seq(record) >= pass->drain->end)
			return 1;
		/*
		 * As on Android, the last window may exceed the limit, so no window is too large
		 * to store.
		 */
		pass->drain->full = pass->used > pass->limit;
		if (pass->drain->full)
			return 1;
		err = begin_file(pass, record);
		if (err)
			return err;
	}
	err = text_store_scan(pass->drain->store, &pass->texts, record) ?:
		      record_writer_add(&pass->records, record, size);
	if (err || !record_ends_window(record))
		return err;
	pass->used += pass->records.size;
	return commit_file(pass, record_seq(record));
}

static int save_settings(struct drain_pass *pass, const char *filter)
{
	struct settings settings = { .filter = filter };
	int err;

	err = knob_read_u64("collection_interval", &settings.collection_interval);
	err = err ?: knob_read_u64("sampling_period", &settings.sampling_period);
	err = err ?: knob_read_u64("max_trace_limit", &settings.max_trace_limit);
	pass->limit = settings.max_trace_limit;
	return err ?: settings_save(pass->drain->store, &settings);
}

static int store_windows(struct drain_pass *pass)
{
	struct drain *drain = pass->drain;
	int err = measure_usage(pass);

	/* Check before reading: a dump cannot be cancelled, and would transfer the whole ring. */
	drain->full = pass->used > pass->limit;
	if (err || drain->full)
		return err;
	err = module_read(drain->module, pass->stored_seq + 1, write_record, pass);
	text_fetcher_clear(&pass->texts);
	if (pass->file) {
		fclose(pass->file);
		store_remove(drain->store, STAGED_TRACE);
	}
	return MIN(err, 0);
}

/* The caller holds the journal lock. */
static int store_and_free(struct drain *drain, const struct module_status *status)
{
	g_autofree char *trace_dir = store_path(drain->store, TRACE_DIR);
	struct drain_pass pass = {
		.drain = drain,
		.trace_dir = trace_dir,
		.instance = status->instance,
	};
	int err = load_cursor(&pass) ?: save_settings(&pass, status->filter), ack_err = 0;

	if (!has_ended_windows(status))
		return err;
	if (!err && pass.stored_seq + 1 < status->ring_readable)
		err = store_windows(&pass);

	/*
	 * Free the stored records even after a failure, and if it was an earlier drain
	 * that stored them.
	 */
	if (pass.stored_seq && pass.stored_seq >= status->ring_first)
		ack_err = module_ack(drain->module, pass.instance, pass.stored_seq);
	return err ?: ack_err;
}

int drain_run(struct drain *drain)
{
	struct module_status status;
	int lock = claim_if_needed(drain, &status) ?: journal_lock(drain->store), err;

	drain->full = false;
	err = lock < 0 ? lock : store_and_free(drain, &status);
	journal_unlock(lock);
	module_status_clear(&status);
	return err;
}

int drain_up_to(const struct store *store, struct module *module, u64 end)
{
	g_autoptr(GPtrArray) stored = g_ptr_array_new_with_free_func(g_free);
	struct drain drain = { .store = store, .module = module, .end = end, .stored = stored };
	int err = drain_run(&drain);

	return !err && drain.full ? drain_fail_full(store) : err;
}

static int remember_window_end(void *seq, const struct profcollect_record *record, size_t size)
{
	if (record_ends_window(record))
		*(u64 *)seq = record_seq(record);
	return 0;
}

int drain_discard(void)
{
	struct module_status status = {};
	struct drain drain = {};
	u64 seq = 0;
	int err;

	err = module_open(&drain.module) ?: claim_if_needed(&drain, &status);
	if (!err && has_ended_windows(&status))
		err = module_read(drain.module, status.ring_first, remember_window_end, &seq);
	if (!err && seq)
		err = module_ack(drain.module, status.instance, seq);
	module_status_clear(&status);
	drain_end(&drain);
	return err;
}

int drain_fail_full(const struct store *store)
{
	g_autoptr(GArray) held = NULL;
	bool any_held = !store_list(store, HELD_DIR, TRACE_SUFFIX, &held) && held->len;

	return fail(ENOSPC,
		    "trace storage exhausted. %s/%s is over max_trace_limit, so new windows wait "
		    "in the ring: run 'profcollectctl process'%s, or raise the limit",
		    store->path, TRACE_DIR,
		    any_held ? " with --symdir, remove the files in " HELD_DIR : "");
}
