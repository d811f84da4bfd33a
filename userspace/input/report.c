// SPDX-License-Identifier: GPL-2.0
#include "input/report.h"

#include <zip.h>

#include "input/branch_list.h"
#include "input/decompression.h"

/* Older versions of libzip report a truncated archive as not being a zip file. */
#ifndef ZIP_ER_TRUNCATED_ZIP
#define ZIP_ER_TRUNCATED_ZIP ZIP_ER_NOZIP
#endif

G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_t, zip_discard)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_file_t, zip_fclose)

/* A report also holds its settings and Android's log, and macOS adds "._" files to any zip. */
static bool is_profile(const char *name)
{
	g_autofree char *base = g_path_get_basename(name);

	return !g_str_has_prefix(base, "._") &&
	       (g_str_has_suffix(name, ".data") || g_str_has_suffix(name, ".data.zst"));
}

/* @budget is for the whole archive, because several entries can share the same compressed bytes. */
static int read_entry(zip_t *zip, const zip_stat_t *entry, const char *path, u64 *budget,
		      struct profile **profile)
{
	g_autofree char *name = g_strdup_printf("%s: %s", path, entry->name);
	g_autoptr(zip_file_t) file = NULL;
	g_autofree u8 *data = NULL;
	zip_int64_t size;
	u8 extra;

	if (entry->size > MIN(*budget, BRANCH_LIST_MAX))
		return fail(EFBIG, "%s: %" PRIu64 " bytes is too much for a report of this size",
			    name, entry->size);
	*budget -= entry->size;
	file = zip_fopen_index(zip, entry->index, 0);
	if (!file)
		return fail(EBADMSG, "%s: %s", name, zip_strerror(zip));
	data = g_malloc(entry->size + 1);
	size = zip_fread(file, data, entry->size);
	/* libzip checks the CRC only on reading past the end. */
	if (size != (zip_int64_t)entry->size || zip_fread(file, &extra, 1))
		return fail(EBADMSG, "%s: damaged: %s", name,
			    zip_error_code_zip(zip_file_get_error(file)) ?
				    zip_file_strerror(file) :
				    "the entry's size is wrong");
	return branch_list_parse(name, data, size, profile);
}

static int open_report(const char *path, zip_t **zip)
{
	zip_error_t error;
	int code;

	*zip = zip_open(path, ZIP_RDONLY, &code);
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
	u64 budget = decompression_limit(file->size), nr_intact = 0, nr_damaged = 0;
	const char *path = file->path;
	g_autoptr(zip_t) zip = NULL;
	struct profile *profile;
	int err = open_report(path, &zip);

	if (err)
		return err;
	for (zip_int64_t i = 0; !err && i < zip_get_num_entries(zip, 0); i++) {
		zip_stat_t entry;

		if (zip_stat_index(zip, i, 0, &entry))
			return fail(EBADMSG, "%s: damaged report: %s", path, zip_strerror(zip));
		if (!is_profile(entry.name))
			continue;
		if (read_entry(zip, &entry, path, &budget, &profile)) {
			nr_damaged++;
			continue;
		}
		nr_intact++;
		profile->verified = true;
		err = reader->profile(reader->context, profile);
	}
	if (!nr_intact && nr_damaged)
		return fail(EBADMSG, "%s: none of the report's profiles can be read", path);
	if (!nr_intact && zip_name_locate(zip, "config.json", ZIP_FL_NODIR) < 0)
		return fail(EBADMSG, "%s: not a report: it has no config.json and no profile",
			    path);
	if (err || !nr_damaged)
		return err;

	pr_warn("%s: skipped %" PRIu64 " of its %" PRIu64 " profiles", path, nr_damaged,
		nr_damaged + nr_intact);
	profile = profile_new();
	profile->totals.lost[LOSS_DAMAGED_PROFILES] = nr_damaged;
	return reader->profile(reader->context, profile);
}
