// SPDX-License-Identifier: GPL-2.0
#include "store/report.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uuid.h>
#include <zip.h>

#include "etmtrace/reader.h"
#include "etmtrace/text_file.h"
#include "input/report.h"
#include "profile/diagnose.h"
#include "store/journal.h"
#include "store/settings.h"

#define RETENTION_SECONDS (14L * 24 * 60 * 60)

/* libzip writes a temporary file whose name starts with this name, and then renames the file. */
#define STAGED_NAME ".staged"
#define STAGED_REPORT REPORT_DIR "/" STAGED_NAME

static int require_counts(const struct store *store, const struct load_options *options,
			  guint nr_held)
{
	g_autoptr(GArray) profiles = NULL;
	struct profile *sum;
	int err;

	err = store_list(store, OUTPUT_DIR, PROFILE_SUFFIX, &profiles);
	if (err)
		return err;
	if (!profiles->len && !nr_held)
		return fail(ENODATA, "nothing to report: %s/%s holds no profile; %s", store->path,
			    OUTPUT_DIR, "'profcollectctl once' records a window");

	sum = profile_new();
	store_for_each(file, profiles) {
		g_autofree char *path = store_path(store, file->name);
		struct profile *profile;

		if (g_hash_table_size(sum->binaries) || load_profile(path, options, &profile))
			continue;
		profile_merge(sum, profile, 1);
		profile_free(profile);
	}
	if (nr_held && !g_hash_table_size(sum->binaries))
		err = fail(
			ENODATA,
			"the recorded trace could not be decoded, for the reasons above: give --symdir, "
			"or use --with-traces and decode the report on a machine that has the binaries");
	else
		err = profile_require_content(sum, "nothing to report");
	profile_free(sum);
	return err;
}

void report_remove_staged(const struct store *store)
{
	g_autofree char *path = store_path(store, REPORT_DIR);
	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
	const char *entry;

	while (dir && (entry = g_dir_read_name(dir))) {
		g_autofree char *name = g_build_filename(REPORT_DIR, entry, NULL);

		if (g_str_has_prefix(entry, STAGED_NAME))
			store_remove(store, name);
	}
}

/* Adds the file @name under its base name, with @prefix before that. */
static int add_entry(const struct store *store, zip_t *zip, const char *prefix, const char *name)
{
	g_autofree char *path = store_path(store, name);
	g_autofree char *entry = g_strconcat(prefix, strrchr(name, '/') + 1, NULL);
	zip_source_t *source = zip_source_file(zip, path, 0, 0);
	zip_int64_t index = source ? zip_file_add(zip, entry, source, 0) : -1;

	if (index < 0)
		zip_source_free(source);
	/* libzip's default level is the slowest, and compresses hardly any better than level 6. */
	if (index < 0 || zip_set_file_compression(zip, index, ZIP_CM_DEFLATE, 6))
		return fail(EIO, "%s: %s", path, zip_strerror(zip));
	return 0;
}

static int add_texts(const struct store *store, zip_t *zip)
{
	g_autoptr(GArray) files = NULL;
	int err;

	if (!store_has(store, TEXTS_DIR))
		return 0;
	err = store_list(store, TEXTS_DIR, TEXT_SUFFIX, &files);
	if (err)
		return err;
	store_for_each(file, files)
		err = err ?: add_entry(store, zip, TEXTS_DIR "/", file->name);
	return err;
}

static int write_zip(const struct store *store, const char *path, const GArray *traces)
{
	g_autoptr(GArray) files = NULL;
	zip_t *zip;
	int err;

	err = store_list(store, OUTPUT_DIR, "", &files);
	if (err)
		return err;
	zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
	if (!zip)
		return fail_errno("%s", path);
	store_for_each(file, files)
		err = err ?: add_entry(store, zip, "", file->name);
	store_for_each(file, traces)
		err = err ?: add_entry(store, zip, REPORT_HELD_DIR "/", file->name);
	if (!err && traces->len)
		err = add_texts(store, zip);
	if (!err && zip_close(zip))
		err = fail(EIO, "%s/%s: %s", store->path, REPORT_DIR, zip_strerror(zip));
	if (err)
		zip_discard(zip);
	return err;
}

static int publish(const struct store *store, const char *uuid, const GArray *traces)
{
	g_autofree char *name = g_strconcat(REPORT_DIR "/", uuid, REPORT_SUFFIX, NULL);
	g_autofree char *staged = store_path(store, STAGED_REPORT);
	mode_t mask = umask(0077);
	int fd, err;

	report_remove_staged(store);
	err = write_zip(store, staged, traces);
	umask(mask);
	if (err)
		return err;

	fd = open(staged, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || fsync(fd) || renameat(store->fd, STAGED_REPORT, store->fd, name))
		err = fail_errno("%s/%s", store->path, name);
	if (fd >= 0)
		close(fd);
	return err ?: store_sync_parent(store, name);
}

/* Windows of "profile --call-graph dwarf" stay in the ring, to be drained, if that is killed. */
static bool has_stack_copies(const struct store *store, const char *name)
{
	g_autofree char *path = store_path(store, name);
	g_autoptr(input_file_t) file = NULL;
	g_autoptr(record_iter_t) iter = NULL;
	struct record record;

	if (input_file_open(path, &file) || !is_etmtrace_file(file) || record_iter_new(file, &iter))
		return false;
	while (record_iter_next(iter, &record) > 0)
		if (record.type == PROFCOLLECT_RECORD_STACK_SAMPLES)
			return true;
	return false;
}

int report_create(const struct store *store, const struct load_options *options, bool with_traces,
		  char **uuid)
{
	g_autoptr(GArray) held = NULL;
	char text[UUID_STR_LEN];
	uuid_t bytes;
	int lock, err;

	err = store_list(store, HELD_DIR, TRACE_SUFFIX, &held);
	if (!err && !(with_traces && held->len))
		err = require_counts(store, options, held->len);
	if (err)
		return err;
	/* The memory of a process must never leave the machine. */
	for (guint i = held->len; i--;)
		if (!with_traces ||
		    has_stack_copies(store, g_array_index(held, struct store_file, i).name))
			g_array_remove_index(held, i);

	uuid_generate_time(bytes);
	/* The lock also stops a drain from replacing config.json between libzip's stat and read. */
	lock = journal_lock(store);
	err = lock < 0 ? lock : settings_ensure(store);
	err = err ?: settings_node_id(store, bytes + sizeof(bytes) - NODE_ID_SIZE);
	if (!err) {
		uuid_unparse_lower(bytes, text);
		err = publish(store, text, held);
	}
	journal_unlock(lock);
	if (!err)
		*uuid = g_strdup(text);
	return err;
}

static bool parse_name(const char *name, s64 *created)
{
	const char *text = name + strlen(REPORT_DIR "/");
	uuid_t uuid;

	if (uuid_parse_range(text, name + strlen(name) - strlen(REPORT_SUFFIX), uuid) ||
	    uuid_type(uuid) != UUID_TYPE_DCE_TIME)
		return false;
	*created = uuid_time(uuid, NULL);
	return true;
}

int report_list(const struct store *store, GArray **reports)
{
	int err = store_list(store, REPORT_DIR, REPORT_SUFFIX, reports);

	for (guint i = err ? 0 : (*reports)->len; i-- > 0;) {
		struct store_file *file = &g_array_index(*reports, struct store_file, i);

		if (!parse_name(file->name, &file->mtime))
			g_array_remove_index_fast(*reports, i);
	}
	return err;
}

int report_expire(const struct store *store, s64 *next)
{
	s64 now = time(NULL), soonest = INT64_MAX;
	g_autoptr(GArray) reports = NULL;
	int err;

	err = report_list(store, &reports);
	if (err)
		return err;
	store_for_each(report, reports) {
		s64 expiry = report->mtime + RETENTION_SECONDS + 1;

		if (expiry <= now)
			err = store_remove(store, report->name) ?: err;
		else
			soonest = MIN(soonest, expiry);
	}
	if (next)
		*next = soonest;
	return err;
}
