// SPDX-License-Identifier: GPL-2.0
#include "input/report.h"

#include <sys/mman.h>
#include <unistd.h>
#include <uuid.h>
#include <zip.h>

#include "etmtrace/text_file.h"
#include "input/branch_list.h"
#include "input/decompression.h"
#include "input/texts.h"

/* Older versions of libzip report a truncated archive as not being a zip file. */
#ifndef ZIP_ER_TRUNCATED_ZIP
#define ZIP_ER_TRUNCATED_ZIP ZIP_ER_NOZIP
#endif

G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_t, zip_discard)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_file_t, zip_fclose)

#define CONFIG_SIZE_MAX (1 << 20)

/* The state of one report_read(). */
struct report {
	const char *path;
	zip_t *zip;
	const struct input_reader *reader;
	/* Bytes left for the whole archive: several entries can share the same compressed bytes. */
	u64 budget;
	GHashTable *partial; /* name of a held trace -> the struct profile that was made of it */
	u64 nr_intact;
	u64 nr_damaged;
};

/* macOS adds "._" files to any zip. */
static bool has_suffix(const char *name, const char *suffix)
{
	g_autofree char *base = g_path_get_basename(name);

	return !g_str_has_prefix(base, "._") && g_str_has_suffix(name, suffix);
}

/* A report also holds its settings and Android's log. */
static bool is_profile(const char *name)
{
	return has_suffix(name, ".data") || has_suffix(name, ".data.zst");
}

static bool is_in_dir(const char *name, const char *wanted)
{
	g_autofree char *dir = g_path_get_dirname(name);
	g_autofree char *last = g_path_get_basename(dir);

	return !strcmp(last, wanted);
}

static bool is_held_trace(const char *name)
{
	return has_suffix(name, ".etmtrace") && is_in_dir(name, REPORT_HELD_DIR);
}

static bool is_text(const char *name)
{
	return has_suffix(name, TEXT_SUFFIX) && is_in_dir(name, TEXTS_DIR);
}

/* Returns the name that the held trace of the profile @name has, if the report carries one. */
static char *held_trace_of(const char *name)
{
	const char *base = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;

	return g_strdup_printf("%.*s" REPORT_HELD_DIR "/%.*s.etmtrace", (int)(base - name), name,
			       (int)(g_strrstr(base, ".data") - base), base);
}

static int open_entry(struct report *report, const zip_stat_t *entry, const char *name, u64 limit,
		      zip_file_t **file)
{
	if (entry->size > MIN(report->budget, limit))
		return fail(EFBIG, "%s: %" PRIu64 " bytes is too much for a report of this size",
			    name, entry->size);
	report->budget -= entry->size;
	*file = zip_fopen_index(report->zip, entry->index, 0);
	return *file ? 0 : fail(EBADMSG, "%s: %s", name, zip_strerror(report->zip));
}

/* Reads @size bytes of an entry. If @is_last, checks that the entry ends there. */
static int read_bytes(zip_file_t *file, const char *name, void *data, u64 size, bool is_last)
{
	u8 extra;

	/* libzip checks the CRC only on reading past the end. */
	if (zip_fread(file, data, size) == (zip_int64_t)size &&
	    !(is_last && zip_fread(file, &extra, 1)))
		return 0;
	return fail(EBADMSG, "%s: damaged: %s", name,
		    zip_error_code_zip(zip_file_get_error(file)) ? zip_file_strerror(file) :
								   "the entry's size is wrong");
}

static int parse_profile(struct report *report, const zip_stat_t *entry, struct profile **profile)
{
	g_autofree char *name = g_strdup_printf("%s: %s", report->path, entry->name);
	g_autoptr(zip_file_t) file = NULL;
	g_autofree u8 *data = NULL;
	int err = open_entry(report, entry, name, BRANCH_LIST_MAX, &file);

	if (err)
		return err;
	data = g_malloc(entry->size + 1);
	return read_bytes(file, name, data, entry->size, true) ?:
		       branch_list_parse(name, data, entry->size, profile);
}

/* A profile whose trace is in the report waits for that trace, or the two would be added up. */
static int read_profile(struct report *report, const zip_stat_t *entry)
{
	g_autofree char *held = held_trace_of(entry->name);
	const struct input_reader *reader = report->reader;
	struct profile *profile;

	if (parse_profile(report, entry, &profile)) {
		report->nr_damaged++;
		return 0;
	}
	report->nr_intact++;
	profile->verified = true;
	if (!reader->held_trace || zip_name_locate(report->zip, held, 0) < 0)
		return reader->profile(reader->context, profile);
	g_hash_table_insert(report->partial, g_steal_pointer(&held), profile);
	return 0;
}

/* Trace is read out of order and more than once, so copy it to an anonymous file. */
static int extract_trace(struct report *report, const zip_stat_t *entry, struct input_file **trace)
{
	g_autofree char *name = g_strdup_printf("%s: %s", report->path, entry->name);
	g_autoptr(zip_file_t) file = NULL;
	int err = open_entry(report, entry, name, UINT64_MAX, &file), fd;
	u8 block[1 << 16];

	if (err)
		return err;
	fd = memfd_create("trace", MFD_CLOEXEC);
	if (fd < 0)
		return fail_errno("%s", name);
	*trace = input_file_new(name, fd, entry->size);
	for (u64 left = entry->size, size; left && !err; left -= size) {
		size = MIN(left, sizeof(block));
		err = read_bytes(file, name, block, size, size == left);
		if (!err && write(fd, block, size) != (ssize_t)size)
			err = fail_errno("%s", name);
	}
	return err;
}

static int read_held_trace(struct report *report, const zip_stat_t *entry)
{
	const struct input_reader *reader = report->reader;
	g_autoptr(input_file_t) trace = NULL;
	g_autofree char *key = NULL;
	struct profile *partial = NULL;

	g_hash_table_steal_extended(report->partial, entry->name, (void **)&key, (void **)&partial);
	if (extract_trace(report, entry, &trace)) {
		report->nr_damaged++;
		return partial ? reader->profile(reader->context, partial) : 0;
	}
	report->nr_intact += !partial;
	return reader->held_trace(reader->context, trace, partial);
}

/* A damaged text is skipped, which loses only the trace of that code. */
static int read_text(struct report *report, const zip_stat_t *entry)
{
	g_autoptr(input_file_t) file = NULL;

	if (!extract_trace(report, entry, &file))
		texts_read(file);
	return 0;
}

static int read_entries(struct report *report, bool (*is_wanted)(const char *name),
			int (*read)(struct report *report, const zip_stat_t *entry))
{
	int err = 0;

	for (zip_int64_t i = 0; !err && i < zip_get_num_entries(report->zip, 0); i++) {
		zip_stat_t entry;

		if (zip_stat_index(report->zip, i, 0, &entry))
			return fail(EBADMSG, "%s: damaged report: %s", report->path,
				    zip_strerror(report->zip));
		if (is_wanted(entry.name))
			err = read(report, &entry);
	}
	return err;
}

static int open_report(const char *path, zip_t **zip)
{
	g_autofree char *real_path = input_file_real_path(path);
	zip_error_t error;
	int code;

	*zip = zip_open(real_path, ZIP_RDONLY, &code);
	if (*zip)
		return 0;
	zip_error_init_with_code(&error, code);
	pr_err("%s: damaged report: %s", path,
	       code == ZIP_ER_TRUNCATED_ZIP ? "the file is truncated" : zip_error_strerror(&error));
	zip_error_fini(&error);
	return -EBADMSG;
}

int report_read(struct input_file *file, const struct input_reader *reader)
{
	g_autoptr(GHashTable) partial = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							      (GDestroyNotify)profile_free);
	const char *path = file->path;
	g_autoptr(zip_t) zip = NULL;
	struct profile *profile;
	int err = open_report(path, &zip);
	struct report report = {
		.path = path,
		.zip = zip,
		.reader = reader,
		.budget = decompression_limit(file->size),
		.partial = partial,
	};

	err = err ?: read_entries(&report, is_profile, read_profile);
	if (!err && reader->held_trace)
		err = read_entries(&report, is_text, read_text) ?:
			      read_entries(&report, is_held_trace, read_held_trace);
	if (err)
		return err;
	if (!report.nr_intact && report.nr_damaged)
		return fail(EBADMSG, "%s: none of the report's profiles can be read", path);
	if (!report.nr_intact && zip_name_locate(zip, "config.json", ZIP_FL_NODIR) < 0)
		return fail(EBADMSG, "%s: not a report: it has no config.json and no profile",
			    path);
	if (!report.nr_damaged)
		return 0;

	pr_warn("%s: skipped %" PRIu64 " of its %" PRIu64 " profiles", path, report.nr_damaged,
		report.nr_damaged + report.nr_intact);
	profile = profile_new();
	profile->totals.lost[LOSS_DAMAGED_PROFILES] = report.nr_damaged;
	return reader->profile(reader->context, profile);
}

static int add_to_info(void *info, struct profile *profile)
{
	report_info_add_profile(info, profile);
	profile_free(profile);
	return 0;
}

/* A report is named by a UUID that holds the time, unless somebody has renamed it. */
static u64 time_in_name(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	uuid_t uuid;

	if (strlen(name) < UUID_STR_LEN || uuid_parse_range(name, name + UUID_STR_LEN - 1, uuid) ||
	    uuid_type(uuid) != UUID_TYPE_DCE_TIME)
		return 0;
	return MAX(uuid_time(uuid, NULL), 0) * NSEC_PER_SEC;
}

/* For a report of an earlier release or of Android, or one that has been zipped again. */
static void work_out_info(struct input_file *file, zip_t *zip, struct report_info *info)
{
	g_autoptr(zip_file_t) config = zip_fopen(zip, "config.json", ZIP_FL_NODIR);
	g_autofree char *text = g_malloc(CONFIG_SIZE_MAX);
	zip_int64_t size = config ? zip_fread(config, text, CONFIG_SIZE_MAX) : 0;

	if (size > 0)
		report_info_set_config(info, text, size);
	info->created = time_in_name(file->path);
	report_read(file, &(struct input_reader){ .profile = add_to_info, .context = info });
}

static void discard_message(const char *text)
{
}

struct report_info *report_read_info(const char *path)
{
	char magic[sizeof(REPORT_MAGIC)] = "";
	/* This is done first, so that a failure to copy standard input is reported. */
	g_autofree char *real_path = input_file_real_path(path);
	g_autoptr(input_file_t) file = NULL;
	g_autoptr(zip_t) zip = NULL;
	struct report_info *info = NULL;
	/* The input is about to be read again, and that reports its faults. */
	GPrintFunc print = g_set_printerr_handler(discard_message);

	if (real_path && !input_file_open(path, &file) &&
	    !input_file_read(file, 0, magic, sizeof(magic) - 1) &&
	    g_str_equal(magic, REPORT_MAGIC) && !open_report(path, &zip)) {
		info = g_new0(struct report_info, 1);
		if (!report_info_parse(info, zip_get_archive_comment(zip, NULL, ZIP_FL_ENC_RAW)))
			work_out_info(file, zip, info);
	}
	g_set_printerr_handler(print);
	return info;
}
