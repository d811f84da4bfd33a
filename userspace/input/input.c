// SPDX-License-Identifier: GPL-2.0
#include "input/input.h"

#include "input/branch_list.h"
#include "input/etmtrace.h"
#include "input/perf_data.h"
#include "input/report.h"
#include "input/snapshot.h"
#include "util/input_file.h"

#define MAGIC(text) text, sizeof(text) - 1
#define MAGIC_MAX 32

static const struct format {
	const char *magic;
	size_t magic_size;
	int (*read)(struct input_file *file, const struct input_reader *reader);
} formats[] = {
	{ MAGIC(PROFCOLLECT_FILE_MAGIC), etmtrace_read },
	{ MAGIC(PERF_MAGIC), perf_data_read },
	{ MAGIC("[snapshot]"), snapshot_read_index },
	{ MAGIC(LEGACY_START), branch_list_read },
	{ MAGIC(BRANCH_LIST_MAGIC), branch_list_read },
	{ MAGIC(ZSTD_START), branch_list_read },
	{ MAGIC(REPORT_MAGIC), report_read },
};

bool input_is_directory(const char *path)
{
	g_autofree char *index = g_build_filename(path, "snapshot.ini", NULL);

	return g_file_test(index, G_FILE_TEST_EXISTS) || perf_data_is_directory(path);
}

int input_read(const char *path, const struct input_reader *reader)
{
	g_autoptr(input_file_t) file = NULL;
	char head[MAGIC_MAX];
	size_t size;
	int err;

	if (perf_data_is_directory(path))
		return perf_data_read_directory(path, reader);
	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return snapshot_read(path, reader);

	err = input_file_open(path, &file);
	if (err)
		return err;
	if (!file->size)
		return fail(ENODATA, "%s: the file is empty", path);
	size = MIN(file->size, sizeof(head));
	err = input_file_read(file, 0, head, size);
	if (err)
		return err;

	for (const struct format *f = formats; f < formats + ARRAY_SIZE(formats); f++)
		if (size >= f->magic_size && !memcmp(head, f->magic, f->magic_size))
			return f->read(file, reader);
	return fail(EINVAL,
		    "%s: not an .etmtrace file, profile, report, perf.data or snapshot directory",
		    path);
}
