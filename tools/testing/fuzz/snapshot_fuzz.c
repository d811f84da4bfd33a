// SPDX-License-Identifier: GPL-2.0
/* Splits the input at form feeds into the files of a snapshot directory, and reads them. */
#include <glib/gstdio.h>

#include "fuzz.h"
#include "input/snapshot.h"

static const char *const names[] = { "snapshot.ini", "1", "2", "3", "4" };
static char *dir;

static void remove_dir(void)
{
	g_rmdir(dir);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const char *at = (const char *)data, *end = at + size;
	char *paths[ARRAY_SIZE(names)];

	if (!dir) {
		dir = g_dir_make_tmp("profcollect-fuzz-XXXXXX", NULL);
		atexit(remove_dir);
	}
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *stop = i + 1 < ARRAY_SIZE(names) ? memchr(at, '\f', end - at) : NULL;

		paths[i] = g_build_filename(dir, names[i], NULL);
		g_assert_true(g_file_set_contents_full(paths[i], at, (stop ?: end) - at,
						       G_FILE_SET_CONTENTS_NONE, 0600, NULL));
		at = stop ? stop + 1 : end;
	}
	snapshot_read(dir, &fuzz_reader);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		g_unlink(paths[i]);
		g_free(paths[i]);
	}
	return 0;
}
