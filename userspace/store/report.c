// SPDX-License-Identifier: GPL-2.0
#include "store/report.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uuid.h>
#include <zip.h>

#include "etmtrace/text_file.h"
#include "input/report.h"
#include "store/journal.h"
#include "store/settings.h"

#define RETENTION_SECONDS (14L * 24 * 60 * 60)
#define SEQUENCE_FILE STATE_DIR "/report_sequence"
#define BUILD_NAME_MAX 160

/* libzip writes a temporary file whose name starts with this name, and then renames the file. */
#define STAGED_NAME ".staged"
#define STAGED_REPORT REPORT_DIR "/" STAGED_NAME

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

static int write_zip(const struct store *store, const char *path, const struct report_files *files)
{
	g_autofree char *comment = report_info_format(&files->info);
	zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
	int err = 0;

	if (!zip)
		return fail_errno("%s", path);
	store_for_each(file, files->outputs)
		err = err ?: add_entry(store, zip, "", file->name);
	store_for_each(file, files->traces)
		err = err ?: add_entry(store, zip, REPORT_HELD_DIR "/", file->name);
	if (!err && files->traces->len)
		err = add_texts(store, zip);
	if (!err && (zip_set_archive_comment(zip, comment, strlen(comment)) || zip_close(zip)))
		err = fail(EIO, "%s/%s: %s", store->path, REPORT_DIR, zip_strerror(zip));
	if (err)
		zip_discard(zip);
	return err;
}

static int stage(const struct store *store, const struct report_files *files)
{
	g_autofree char *staged = store_path(store, STAGED_REPORT);
	mode_t mask = umask(0077);
	int fd, err;

	report_remove_staged(store);
	err = write_zip(store, staged, files);
	umask(mask);
	if (err)
		return err;

	fd = open(staged, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || fsync(fd))
		err = fail_errno("%s", staged);
	if (fd >= 0)
		close(fd);
	return err ?: store_sync_parent(store, STAGED_REPORT);
}

/* Completes @info. The caller holds the journal lock. */
static int describe(const struct store *store, struct report_info *info)
{
	g_autofree char *config = NULL, *last = NULL, *next = NULL;
	size_t size = 0;
	int err = settings_ensure(store) ?: store_read(store, SETTINGS_FILE, &config, &size);

	err = err ?: store_read(store, SEQUENCE_FILE, &last, NULL);
	if (err)
		return err;
	report_info_set_config(info, config, size);
	info->created = g_get_real_time() * 1000;
	info->sequence = (last ? strtoull(last, NULL, 10) : 0) + 1;
	next = g_strdup_printf("%" PRIu64 "\n", info->sequence);
	return store_write(store, SEQUENCE_FILE, next, strlen(next));
}

/* The name of a file in the outbox is that of its object, with OUTBOX_SEPARATOR for each slash. */
static char *name_in_outbox(const struct report_info *info, const char *uuid)
{
	g_autoptr(GDateTime)
		now = g_date_time_new_from_unix_utc((s64)(info->created / NSEC_PER_SEC));
	g_autofree char *date = g_date_time_format(now, "%F");
	g_autofree char *build =
		g_strndup(info->build && *info->build ? info->build : "unknown", BUILD_NAME_MAX);

	g_strcanon(build, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-.", '_');
	if (*build == '.')
		*build = '_';
	return g_strconcat(OUTBOX_DIR "/", date, OUTBOX_SEPARATOR, build, OUTBOX_SEPARATOR, uuid,
			   REPORT_SUFFIX, NULL);
}

/* The report appears, and its windows count as sent, in one step. */
static int publish(const struct store *store, enum report_kind kind, struct report_files *files,
		   char **name)
{
	g_autoptr(GString) steps = g_string_new(NULL);
	char uuid[UUID_STR_LEN];
	uuid_t bytes;
	int err;

	uuid_generate_time(bytes);
	err = settings_node_id(store, bytes + sizeof(bytes) - NODE_ID_SIZE);
	err = err ?: describe(store, &files->info);
	err = err ?: stage(store, files);
	if (!err && kind != REPORT_ALL)
		err = sent_stage(store, report_channel(kind), files->sent, steps);
	if (err)
		return err;
	uuid_unparse_lower(bytes, uuid);
	*name = kind == REPORT_UPLOAD ? name_in_outbox(&files->info, uuid) :
					g_strconcat(REPORT_DIR "/", uuid, REPORT_SUFFIX, NULL);
	journal_rename(steps, STAGED_REPORT, *name);
	return journal_commit(store, steps);
}

int report_create(const struct store *store, const struct load_options *options,
		  enum report_kind kind, bool with_traces, char **name)
{
	struct report_files files;
	int lock, err = report_files_choose(&files, store, options, kind, with_traces);

	*name = NULL;
	if (!err && !files.is_empty) {
		/*
		 * The lock also stops a drain from replacing config.json between libzip's stat and
		 * read.
		 */
		lock = journal_lock(store);
		err = lock < 0 ? lock : publish(store, kind, &files, name);
		journal_unlock(lock);
	}
	report_files_clear(&files);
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
