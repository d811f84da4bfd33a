// SPDX-License-Identifier: GPL-2.0
#include "input/ini_file.h"

#include <ini.h>

#include "util/input_file.h"

#define INI_SIZE_MAX (1 << 20)

struct lines {
	const char *next;
	int number;
	int too_long; /* the number of the first line that was too long, or 0 */
};

/*
 * Removes the annotation from a key such as "TRCIDR0(id:0x78)". inih would take its colon as the end
 * of the key.
 */
static void remove_annotation(char *line)
{
	char *start = line + strcspn(line, "(=:[;#"), *end = start + strcspn(start, ")=");

	if (*start == '(' && *end == ')')
		memmove(start, end + 1, strlen(end + 1) + 1);
}

/*
 * Feeds inih one line. Indentation is removed, or inih would take the line as a
 * continuation. A long line is truncated, or inih would split it. Truncation is an
 * error except in a comment or a description.
 */
static char *next_line(char *line, int size, void *stream)
{
	struct lines *lines = stream;
	const char *start = lines->next + strspn(lines->next, " \t");
	size_t len = strcspn(start, "\r\n");

	if (!*start)
		return NULL;
	lines->next = start + len;
	lines->next += *lines->next == '\r';
	lines->next += *lines->next == '\n';
	lines->number++;
	if (len >= (size_t)size && !lines->too_long && !strchr(";#", *start) &&
	    g_ascii_strncasecmp(start, "description", strlen("description")))
		lines->too_long = lines->number;
	len = MIN(len, (size_t)size - 1);
	memcpy(line, start, len);
	line[len] = '\0';
	remove_annotation(line);
	return line;
}

static char *index_key(const char *section, const char *key)
{
	g_autofree char *both = g_strconcat(section, "\n", key, NULL);

	return g_ascii_strdown(both, -1);
}

static int add_entry(void *user, const char *section, const char *key, const char *value)
{
	struct ini_entry *entry = g_new(struct ini_entry, 1);
	struct ini_file *ini = user;

	entry->section = g_strstrip(g_ascii_strdown(section, -1));
	entry->key = g_strstrip(g_ascii_strdown(key, strcspn(key, "(")));
	entry->value = g_strdup(value);
	g_ptr_array_add(ini->entries, entry);
	g_hash_table_insert(ini->index, index_key(entry->section, entry->key), entry->value);
	return true;
}

static void free_entry(void *data)
{
	struct ini_entry *entry = data;

	g_free(entry->section);
	g_free(entry->key);
	g_free(entry->value);
	g_free(entry);
}

static int read_text(const char *path, char **text)
{
	g_autoptr(input_file_t) file = NULL;
	int err = input_file_open(path, &file);

	if (err)
		return err;
	if (file->size > INI_SIZE_MAX)
		return fail(EFBIG, "%s: larger than %d bytes", path, INI_SIZE_MAX);
	*text = g_malloc0(file->size + 1);
	err = input_file_read(file, 0, *text, file->size);
	if (!err && strlen(*text) != file->size)
		return fail(EINVAL, "%s: holds NUL bytes; if it is UTF-16, save it as UTF-8", path);
	return err;
}

int ini_file_load(const char *path, struct ini_file **result)
{
	g_autoptr(ini_file_t) ini = NULL;
	g_autofree char *text = NULL;
	struct lines lines = {};
	int err, bad_line;

	err = read_text(path, &text);
	if (err)
		return err;
	ini = g_new(struct ini_file, 1);
	ini->path = g_strdup(path);
	ini->entries = g_ptr_array_new_with_free_func(free_entry);
	ini->index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	lines.next = text;
	bad_line = ini_parse_stream(next_line, &lines, add_entry, ini);
	if (lines.too_long)
		return fail(EINVAL, "%s:%d: the line is too long", path, lines.too_long);
	if (bad_line)
		return fail(EINVAL, "%s:%d: expected [section] or key=value", path, bad_line);
	*result = g_steal_pointer(&ini);
	return 0;
}

void ini_file_free(struct ini_file *ini)
{
	if (!ini)
		return;
	g_hash_table_unref(ini->index);
	g_ptr_array_unref(ini->entries);
	g_free(ini->path);
	g_free(ini);
}

const char *ini_file_get(const struct ini_file *ini, const char *section, const char *key)
{
	g_autofree char *both = index_key(section, key);

	return g_hash_table_lookup(ini->index, both);
}

int ini_file_text(const struct ini_file *ini, const char *section, const char *key,
		  const char **text)
{
	*text = ini_file_get(ini, section, key);
	return *text ? 0 : fail(EINVAL, "%s: [%s] has no %s", ini->path, section, key);
}

int ini_file_number(const struct ini_file *ini, const char *section, const char *key, u64 *number)
{
	const char *text;
	int err = ini_file_text(ini, section, key, &text);
	bool hex;

	if (err)
		return err;
	hex = !g_ascii_strncasecmp(text, "0x", 2);
	if (!g_ascii_string_to_unsigned(hex ? text + 2 : text, hex ? 16 : 10, 0, UINT64_MAX, number,
					NULL))
		return fail(EINVAL, "%s: [%s] %s: \"%s\" is not a number", ini->path, section, key,
			    text);
	return 0;
}
