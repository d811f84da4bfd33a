// SPDX-License-Identifier: GPL-2.0
#include "files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "text.h"

#include "support.h"

/* Keeps the results of read_file() reachable, so that the leak checker does not report them. */
static GPtrArray *contents;

static void check(bool succeeded, const char *action, const char *path)
{
	if (!succeeded)
		fail_msg("cannot %s %s: %s", action, path, g_strerror(errno));
}

const char *path_in(const char *dir, const char *name)
{
	return g_path_is_absolute(name) ? argf("%s", name) : argf("%s/%s", dir, name);
}

static struct stat stat_file(const char *dir, const char *name)
{
	const char *path = path_in(dir, name);
	struct stat status;

	check(!stat(path, &status), "stat", path);
	return status;
}

size_t file_size(const char *dir, const char *name)
{
	return stat_file(dir, name).st_size;
}

const char *read_file(const char *dir, const char *name)
{
	GError *error = NULL;
	char *data;

	if (!g_file_get_contents(path_in(dir, name), &data, NULL, &error))
		fail_msg("%s", error->message);
	contents = contents ?: g_ptr_array_new();
	g_ptr_array_add(contents, data);
	return data;
}

const char *list_dir(const char *dir, const char *name)
{
	g_autoptr(GDir) entries = g_dir_open(path_in(dir, name), 0, NULL);
	g_autoptr(GString) names = g_string_new(NULL);
	const char *entry;

	check(entries, "list", name);
	while ((entry = g_dir_read_name(entries)))
		g_string_append_printf(names, "%s\n", entry);
	return sort_lines(names->str);
}

static void write_at(const char *path, int flags, size_t offset, const void *data, size_t size)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC | flags, 0666);

	check(fd >= 0 && pwrite(fd, data, size, offset) == (ssize_t)size && !close(fd), "write",
	      path);
}

void write_file(const char *dir, const char *name, const void *data, size_t size)
{
	write_at(path_in(dir, name), O_CREAT | O_TRUNC, 0, data, size);
}

void write_text(const char *dir, const char *name, const char *text)
{
	write_file(dir, name, text, strlen(text));
}

void copy_file(const char *dir, const char *from, const char *to)
{
	struct stat status = stat_file(dir, from);

	write_file(dir, to, read_file(dir, from), status.st_size);
	check(!chmod(path_in(dir, to), (status.st_mode & 0777) | S_IWUSR), "chmod", to);
}

void append_text(const char *dir, const char *name, const char *text)
{
	write_at(path_in(dir, name), 0, file_size(dir, name), text, strlen(text));
}

void overwrite_at(const char *dir, const char *name, size_t offset, const char *text)
{
	assert_true(offset + strlen(text) <= file_size(dir, name));
	write_at(path_in(dir, name), 0, offset, text, strlen(text));
}

void truncate_to(const char *dir, const char *name, size_t size)
{
	assert_true(size < file_size(dir, name));
	check(!truncate(path_in(dir, name), size), "truncate", name);
}

void truncate_by(const char *dir, const char *name, size_t size)
{
	truncate_to(dir, name, file_size(dir, name) - size);
}

void move_file(const char *dir, const char *from, const char *to)
{
	check(!rename(path_in(dir, from), path_in(dir, to)), "rename", from);
}

void remove_file(const char *dir, const char *name)
{
	check(!unlink(path_in(dir, name)), "remove", name);
}

void make_dir(const char *dir, const char *name)
{
	check(!g_mkdir_with_parents(path_in(dir, name), 0777), "create", name);
}

void assert_same_files(const char *dir, const char *a, const char *b)
{
	size_t size = file_size(dir, a);

	if (size != file_size(dir, b) || memcmp(read_file(dir, a), read_file(dir, b), size))
		fail_msg("%s and %s differ:\n%s", a, b, run(in_dir(dir), "diff", "-u", a, b).out);
}
