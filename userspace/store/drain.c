// SPDX-License-Identifier: GPL-2.0
/*
 * A window's file and the cursor that passes it appear in one commit, and the
 * ring frees it only afterwards. A drain that dies before the commit has stored
 * nothing. After it, the next drain starts from the cursor.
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

#define STAGED_CURSOR STATE_DIR "/.cursor"
#define CURSOR_FILE STATE_DIR "/cursor"

/* The last record that is stored. */
struct cursor {
	__le64 instance;
	__le64 seq;
};

struct writer {
	struct drain *drain;
	const char *trace_dir; /* the full path, for error messages */
	u64 instance;
	u64 stored_seq;
	u64 limit;
	u64 used; /* of the limit */
	/* The window in progress. */
	FILE *file;
	struct record_writer records; /* writes to the descriptor of @file */
	s64 began;
	const char *tag;
};

static int claim(struct drain *drain, const struct store *store)
{
	int err;

	*drain = (struct drain){
		.store = store,
		.lock = -1,
		.stored = g_ptr_array_new_with_free_func(g_free),
	};
	err = module_open(&drain->module);
	if (err)
		return err;
	drain->lock = journal_lock(store);
	return drain->lock < 0 ? drain->lock : module_claim(drain->module);
}

int drain_begin(struct drain *drain, const struct store *store)
{
	return claim(drain, store) ?: store_check_writable(store, TRACE_DIR);
}

void drain_end(struct drain *drain)
{
	/* In this order, so that whoever waits for the lock finds the ring free. */
	g_clear_pointer(&drain->module, module_close);
	journal_unlock(drain->lock);
	g_clear_pointer(&drain->stored, g_ptr_array_unref);
}

static int load_cursor(struct writer *writer)
{
	const struct store *store = writer->drain->store;
	g_autofree char *bytes = NULL;
	struct cursor cursor;
	size_t size;
	int err;

	err = store_read(store, CURSOR_FILE, &bytes, &size);
	if (err || !bytes)
		return err;
	if (size != sizeof(cursor))
		return fail(EBADMSG, "%s/%s is damaged; remove it to go on", store->path,
			    CURSOR_FILE);
	memcpy(&cursor, bytes, size);
	if (le64toh(cursor.instance) == writer->instance)
		writer->stored_seq = le64toh(cursor.seq);
	return 0;
}

/*
 * One upgraded library in a long-lived process gets every trace held, and must
 * not end collection. The oldest give way, if their profiles exist.
 */
static int make_room(struct writer *writer, const GArray *held)
{
	const struct store *store = writer->drain->store;

	store_for_each(file, held) {
		g_autofree char *stem = store_stem_of(file->name);
		g_autofree char *profile = store_profile_name(stem);
		int err;

		if (writer->used <= writer->limit || !store_has(store, profile))
			continue;
		err = store_remove(store, file->name);
		if (err)
			return err;
		pr_warn("removed %s/%s to make room; what decoded of it stays", store->path,
			file->name);
		writer->used -= file->size;
	}
	return 0;
}

static int measure(struct writer *writer)
{
	const struct store *store = writer->drain->store;
	g_autoptr(GArray) fresh = NULL, held = NULL;
	int err;

	err = store_list(store, TRACE_DIR, TRACE_SUFFIX, &fresh);
	err = err ?: store_list(store, HELD_DIR, TRACE_SUFFIX, &held);
	if (err)
		return err;
	writer->used = store_files_size(fresh) + store_files_size(held);
	/* Processing the fresh ones makes room at no loss. */
	return writer->drain->may_make_room && !fresh->len ? make_room(writer, held) : 0;
}

static int begin_file(struct writer *writer, const struct profcollect_record *record)
{
	struct window_begin_entry begin;
	int err;

	if (record_parse_window_begin(record, &begin)) {
		writer->began = (s64)(begin.realtime / NSEC_PER_SEC);
		writer->tag = trigger_name(begin.trigger);
	} else {
		/* Another drainer took the start of this window. */
		writer->began = time(NULL);
		writer->tag = "partial";
	}
	err = store_create(writer->drain->store, STAGED_TRACE, &writer->file);
	if (!err)
		record_writer_init(&writer->records, fileno(writer->file), writer->trace_dir);
	return err;
}

static int commit_file(struct writer *writer, u64 seq)
{
	const struct cursor cursor = { htole64(writer->instance), htole64(seq) };
	const struct store *store = writer->drain->store;
	g_autofree char *stem = store_new_stem(store, writer->began, writer->tag);
	g_autofree char *name = store_trace_name(stem);
	g_autoptr(GString) steps = g_string_new(NULL);
	int err;

	journal_rename(steps, STAGED_TRACE, name);
	journal_rename(steps, STAGED_CURSOR, CURSOR_FILE);
	err = store_finish(store, STAGED_TRACE, g_steal_pointer(&writer->file));
	err = err ?: store_stage(store, STAGED_CURSOR, &cursor, sizeof(cursor));
	err = err ?: journal_commit(store, steps);
	if (err)
		return err;
	writer->stored_seq = seq;
	g_ptr_array_add(writer->drain->stored, g_steal_pointer(&name));
	return 0;
}

static int write_record(void *context, const struct profcollect_record *record, size_t size)
{
	struct writer *writer = context;
	int err;

	if (!writer->file) {
		if (writer->drain->end && record_seq(record) >= writer->drain->end)
			return 1;
		/* As on Android, the last window may overshoot: any window fits any limit. */
		writer->drain->full = writer->used > writer->limit;
		if (writer->drain->full)
			return 1;
		err = begin_file(writer, record);
		if (err)
			return err;
	}
	err = record_writer_add(&writer->records, record, size);
	if (err || !record_ends_window(record))
		return err;
	writer->used += writer->records.size;
	return commit_file(writer, record_seq(record));
}

static int save_settings(struct writer *writer, const char *filter)
{
	struct settings settings = { .filter = filter };
	int err;

	err = knob_read_u64("collection_interval", &settings.collection_interval);
	err = err ?: knob_read_u64("sampling_period", &settings.sampling_period);
	err = err ?: knob_read_u64("max_trace_limit", &settings.max_trace_limit);
	writer->limit = settings.max_trace_limit;
	return err ?: settings_save(writer->drain->store, &settings);
}

static int copy_windows(struct writer *writer)
{
	struct drain *drain = writer->drain;
	int err = measure(writer);

	/* Reading the ring only to drop it would copy all of it. */
	drain->full = writer->used > writer->limit;
	if (err || drain->full)
		return err;
	err = module_read(drain->module, writer->stored_seq + 1, write_record, writer);
	if (writer->file) {
		fclose(writer->file);
		store_remove(drain->store, STAGED_TRACE);
	}
	return MIN(err, 0);
}

int drain_run(struct drain *drain)
{
	g_autofree char *trace_dir = store_path(drain->store, TRACE_DIR);
	struct writer writer = { .drain = drain, .trace_dir = trace_dir };
	struct module_status status;
	int err, ack_err = 0;

	drain->full = false;
	err = module_status(drain->module, &status);
	writer.instance = status.instance;
	err = err ?: load_cursor(&writer);
	err = err ?: save_settings(&writer, status.filter);
	if (!err && MAX(status.ring_first, writer.stored_seq + 1) < status.ring_next)
		err = copy_windows(&writer);

	/* Also after a failure, and for what a drain that died had stored. */
	if (writer.stored_seq && writer.stored_seq >= status.ring_first)
		ack_err = module_ack(drain->module, writer.instance, writer.stored_seq);
	module_status_clear(&status);
	return err ?: ack_err;
}

int drain_up_to(const struct store *store, struct module *module, u64 end)
{
	g_autoptr(GPtrArray) stored = g_ptr_array_new_with_free_func(g_free);
	struct drain drain = { .store = store, .module = module, .end = end, .stored = stored };
	int err;

	drain.lock = journal_lock(store);
	err = drain.lock < 0 ? drain.lock : drain_run(&drain);
	journal_unlock(drain.lock);
	return !err && drain.full ? drain_fail_full(store) : err;
}

static int note_window_end(void *seq, const struct profcollect_record *record, size_t size)
{
	if (record_ends_window(record))
		*(u64 *)seq = record_seq(record);
	return 0;
}

int drain_discard(const struct store *store)
{
	struct module_status status = {};
	struct drain drain;
	u64 seq = 0;
	int err;

	err = claim(&drain, store) ?: module_status(drain.module, &status);
	err = err ?: module_read(drain.module, status.ring_first, note_window_end, &seq);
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
		    any_held ? " with --symdir, remove what is in " HELD_DIR : "");
}
