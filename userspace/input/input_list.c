// SPDX-License-Identifier: GPL-2.0
#include "input/input_list.h"

#include <dirent.h>
#include <sys/stat.h>

#include "input/input.h"
#include "util/text_input.h"

/* A million paths of 250 bytes. */
#define LIST_MIB_MAX 256
#define DIRECTORY_DEPTH_MAX 32

static void clear_input(void *input)
{
	g_free(((struct weighted_input *)input)->path);
	g_free(((struct weighted_input *)input)->report);
}

GArray *inputs_new(void)
{
	GArray *inputs = g_array_new(false, false, sizeof(struct weighted_input));

	g_array_set_clear_func(inputs, clear_input);
	return inputs;
}

void inputs_add(GArray *inputs, const char *path, u64 weight)
{
	struct weighted_input input = { g_strdup(path), weight, NULL };

	g_array_append_val(inputs, input);
}

/* Whether @name is that of an input, even a damaged one, and not of the settings or a log beside it. */
static bool has_input_suffix(const char *name)
{
	static const char *const suffixes[] = { ".zip", ".data", ".data.zst", ".etmtrace" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (strlen(name) > strlen(suffixes[i]) &&
		    !g_ascii_strcasecmp(name + strlen(name) - strlen(suffixes[i]), suffixes[i]))
			return true;
	return false;
}

static int add_path(GArray *inputs, const char *path, u64 weight, int depth);

static int add_directory(GArray *inputs, const char *dir, u64 weight, int depth)
{
	struct dirent **entries;
	int count, err = 0;

	if (depth == DIRECTORY_DEPTH_MAX)
		return fail(ELOOP, "%s: directories of inputs may nest only %d deep", dir, depth);
	count = scandir(dir, &entries, NULL, versionsort);
	if (count < 0)
		return fail_errno("%s", dir);
	for (int i = 0; i < count; i++) {
		g_autofree char *path = g_build_filename(dir, entries[i]->d_name, NULL);
		bool is_dir = g_file_test(path, G_FILE_TEST_IS_DIR);

		/* A link to a directory could lead to the same inputs again. */
		if (!err && entries[i]->d_name[0] != '.' &&
		    (is_dir ? !g_file_test(path, G_FILE_TEST_IS_SYMLINK) : has_input_suffix(path)))
			err = add_path(inputs, path, weight, depth + 1);
		free(entries[i]);
	}
	free(entries);
	return err;
}

static int add_path(GArray *inputs, const char *path, u64 weight, int depth)
{
	if (g_file_test(path, G_FILE_TEST_IS_DIR) && !input_is_directory(path))
		return add_directory(inputs, path, weight, depth);
	inputs_add(inputs, path, weight);
	return 0;
}

/*
 * Splits @line at spaces and tabs, as simpleperf does, unless the whole line names a file. A word
 * that starts with "#" and names no file begins a comment.
 */
static int add_line(GArray *inputs, char *line, u64 weight)
{
	const char *word;
	int err = 0;

	if (g_file_test(g_strstrip(line), G_FILE_TEST_EXISTS))
		return add_path(inputs, line, weight, 0);
	while (!err && (word = strsep(&line, " \t"))) {
		if (word[0] == '#' && !g_file_test(word, G_FILE_TEST_EXISTS))
			break;
		if (word[0])
			err = add_path(inputs, word, weight, 0);
	}
	return err;
}

static int add_list_file(GArray *inputs, const char *path, u64 weight)
{
	g_autofree char *text = NULL;
	int err = text_input_read(path, "a list of inputs", LIST_MIB_MAX, &text);
	guint before = inputs->len;
	char *rest = text, *line;

	while (!err && (line = strsep(&rest, "\r\n")))
		err = add_line(inputs, line, weight);
	return err || inputs->len > before ? err : fail(ENODATA, "%s: lists no input", path);
}

int inputs_add_list(GArray *inputs, const char *list, u64 weight)
{
	g_autofree char *copy = g_strdup(list);
	char *rest = copy, *item;
	int err = 0;

	/* If the whole list names a file, any comma is part of that file's name. */
	if (g_file_test(list, G_FILE_TEST_EXISTS) && list[0] != '@')
		return add_path(inputs, list, weight, 0);
	while (!err && (item = strsep(&rest, ","))) {
		if (item[0] == '@')
			err = add_list_file(inputs, item + 1, weight);
		else if (item[0])
			err = add_path(inputs, item, weight, 0);
	}
	return err;
}

int inputs_require(const GArray *inputs)
{
	return inputs->len ?
		       0 :
		       fail(ENODATA,
			    "there is no input; in a directory, only snapshots and .etmtrace, .data and .zip files count");
}

int inputs_check_overwrite(const GArray *inputs, const char *path)
{
	struct stat output, input;

	if (stat(path, &output) || !S_ISREG(output.st_mode))
		return 0;
	for (guint i = 0; i < inputs->len; i++)
		if (!stat(inputs_at(inputs, i)->path, &input) && input.st_dev == output.st_dev &&
		    input.st_ino == output.st_ino)
			return fail(EINVAL,
				    "%s is an input, and would be overwritten: choose another -o",
				    path);
	return 0;
}
