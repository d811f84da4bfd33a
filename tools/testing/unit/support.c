// SPDX-License-Identifier: GPL-2.0
#include <ftw.h>
#include <stdio.h>

#include "support.h"

static char *scratch_root;
static GString *collected;
static GMutex collected_lock;

static __attribute__((constructor)) void choose_cases(void)
{
	const char *pattern = getenv("CASE");

	if (pattern && *pattern)
		cmocka_set_test_filter(pattern);
}

char *corpus_path(const char *name)
{
	const char *corpus = getenv("PROFCOLLECT_CORPUS");

	if (!corpus || !*corpus) {
		print_message("PROFCOLLECT_CORPUS is not set, so %s cannot be read\n", name);
		skip();
	}
	return g_build_filename(corpus, name, NULL);
}

static int remove_entry(const char *path, const struct stat *st, int type, struct FTW *walk)
{
	return remove(path);
}

static void remove_scratch(void)
{
	nftw(scratch_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *scratch_dir(void)
{
	char *dir;

	if (!scratch_root) {
		scratch_root = g_dir_make_tmp("profcollect-test-XXXXXX", NULL);
		assert_non_null(scratch_root);
		atexit(remove_scratch);
	}
	dir = g_mkdtemp(g_build_filename(scratch_root, "XXXXXX", NULL));
	assert_non_null(dir);
	return dir;
}

static void collect_message(const char *text)
{
	g_mutex_lock(&collected_lock);
	g_string_append(collected, text);
	g_mutex_unlock(&collected_lock);
}

void messages_reset(void)
{
	collected = collected ? g_string_truncate(collected, 0) : g_string_new(NULL);
	g_set_printerr_handler(collect_message);
}

const char *messages(void)
{
	return collected->str;
}
