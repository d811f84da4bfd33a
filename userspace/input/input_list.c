// SPDX-License-Identifier: GPL-2.0
#include "input/input_list.h"

#include <sys/stat.h>

static void clear_input(void *input)
{
	g_free(((struct weighted_input *)input)->path);
}

GArray *inputs_new(void)
{
	GArray *inputs = g_array_new(false, false, sizeof(struct weighted_input));

	g_array_set_clear_func(inputs, clear_input);
	return inputs;
}

void inputs_add(GArray *inputs, const char *path, u64 weight)
{
	struct weighted_input input = { g_strdup(path), weight };

	g_array_append_val(inputs, input);
}

/* Splits @line at spaces and tabs, as simpleperf does, unless the whole line names a file. */
static void add_line(GArray *inputs, char *line, u64 weight)
{
	const char *word;

	if (g_file_test(g_strstrip(line), G_FILE_TEST_EXISTS)) {
		inputs_add(inputs, line, weight);
		return;
	}
	while ((word = strsep(&line, " \t")))
		if (word[0])
			inputs_add(inputs, word, weight);
}

static int add_list_file(GArray *inputs, const char *path, u64 weight)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = NULL;
	guint before = inputs->len;
	char *rest, *line;
	gsize size;

	if (!g_file_get_contents(path, &text, &size, &error))
		return fail(ENOENT, "cannot read the list of inputs: %s", error->message);
	if (strlen(text) != size)
		return fail(EINVAL, "%s: not a list of inputs: the file is binary or UTF-16", path);
	rest = text + byte_order_mark_size(text);
	while ((line = strsep(&rest, "\r\n")))
		add_line(inputs, line, weight);
	return inputs->len > before ? 0 : fail(ENODATA, "%s: lists no input", path);
}

int inputs_add_list(GArray *inputs, const char *list, u64 weight)
{
	g_autofree char *copy = g_strdup(list);
	char *rest = copy, *item;
	int err = 0;

	/* If the whole list names a file, any comma is part of that file's name. */
	if (g_file_test(list, G_FILE_TEST_EXISTS) && list[0] != '@') {
		inputs_add(inputs, list, weight);
		return 0;
	}
	while (!err && (item = strsep(&rest, ","))) {
		if (item[0] == '@')
			err = add_list_file(inputs, item + 1, weight);
		else if (item[0])
			inputs_add(inputs, item, weight);
	}
	return err;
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
