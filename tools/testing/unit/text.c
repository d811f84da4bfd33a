// SPDX-License-Identifier: GPL-2.0
#include "text.h"

#include "commands.h"

#include "support.h"

char **split_lines(const char *text)
{
	GPtrArray *lines = g_ptr_array_new_null_terminated(1, NULL, true);

	/* g_strsplit() takes quadratic time under ASan, whose strstr() scans the whole text. */
	while (*text) {
		const char *end = strchrnul(text, '\n');

		g_ptr_array_add(lines, g_strndup(text, end - text));
		text = *end ? end + 1 : end;
	}
	return (char **)g_ptr_array_free(lines, false);
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

const char *sort_lines(const char *text)
{
	g_autoptr(GString) sorted = g_string_new(NULL);
	g_auto(GStrv) lines = split_lines(text);

	qsort(lines, g_strv_length(lines), sizeof(*lines), compare_lines);
	for (char **line = lines; *line; line++)
		g_string_append_printf(sorted, "%s\n", *line);
	return argf("%s", sorted->str);
}

size_t count_lines(const char *text)
{
	g_auto(GStrv) lines = split_lines(text);

	return g_strv_length(lines);
}

static GRegex *compile_pattern(const char *pattern)
{
	GError *error = NULL;
	GRegex *regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, &error);

	if (!regex)
		fail_msg("%s", error->message);
	return regex;
}

const char *extract(const char *text, const char *pattern)
{
	g_autoptr(GRegex) regex = compile_pattern(pattern);
	g_autoptr(GString) lines = g_string_new(NULL);
	int group = g_regex_get_capture_count(regex) ? 1 : 0;
	g_autoptr(GMatchInfo) match = NULL;

	for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *found = g_match_info_fetch(match, group);

		g_string_append_printf(lines, "%s\n", found);
	}
	return argf("%s", lines->str);
}

u64 extract_hex(const char *text, const char *pattern)
{
	const char *found = extract(text, pattern);

	if (!*found)
		fail_msg("nothing matches \"%s\" in:\n%s", pattern, text);
	return strtoull(found, NULL, 16);
}

const char *replace_all(const char *text, const char *pattern, const char *replacement)
{
	g_autoptr(GRegex) regex = compile_pattern(pattern);
	g_autofree char *result = g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);

	assert_non_null(result);
	return argf("%s", result);
}

json_t *parse_json(const char *text)
{
	json_error_t error;
	json_t *document = json_loads(text, 0, &error);

	if (!document)
		fail_msg("invalid JSON at line %d: %s\n%s", error.line, error.text, text);
	return document;
}

/* Appends to @picked the values under @value at the path @keys. */
static void pick_path(json_t *picked, json_t *value, char **keys)
{
	if (!*keys) {
		json_array_append(picked, value);
	} else if (!strcmp(*keys, "*")) {
		assert_true(json_is_array(value));
		for (size_t i = 0; i < json_array_size(value); i++)
			pick_path(picked, json_array_get(value, i), keys + 1);
	} else if (json_object_get(value, *keys)) {
		pick_path(picked, json_object_get(value, *keys), keys + 1);
	} else {
		fail_msg("the JSON has no key \"%s\"", *keys);
	}
}

const char *pick_json(const char *text, const char *paths)
{
	g_autoptr(json_t) document = parse_json(text), picked = json_array();
	g_auto(GStrv) list = g_strsplit(paths, " ", -1);
	g_autofree char *result = NULL;

	for (char **path = list; *path; path++) {
		g_auto(GStrv) keys = g_strsplit(*path, ".", -1);

		pick_path(picked, document, keys);
	}
	result = json_dumps(picked, JSON_COMPACT);
	return argf("%s", result);
}
