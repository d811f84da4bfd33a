// SPDX-License-Identifier: GPL-2.0
#include "symbols/symdirs.h"

#include <dirent.h>

#include "symbols/archive.h"
#include "symbols/elf_file.h"

struct symdirs {
	GPtrArray *roots;
	gsize indexed;
	/*
	 * Both indexes map a string to a GPtrArray of paths. They never change once @indexed
	 * is set.
	 */
	GHashTable *by_build_id;
	GHashTable *by_name;
	GPtrArray *archives; /* the paths of the zip archives, which are indexed at the same time */
};

static GHashTable *index_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				     (GDestroyNotify)g_ptr_array_unref);
}

struct symdirs *symdirs_new(void)
{
	struct symdirs *dirs = g_new0(struct symdirs, 1);

	dirs->roots = g_ptr_array_new_with_free_func(g_free);
	dirs->by_build_id = index_new();
	dirs->by_name = index_new();
	dirs->archives = g_ptr_array_new_with_free_func(g_free);
	return dirs;
}

void symdirs_free(struct symdirs *dirs)
{
	g_ptr_array_unref(dirs->roots);
	g_hash_table_unref(dirs->by_build_id);
	g_hash_table_unref(dirs->by_name);
	g_ptr_array_unref(dirs->archives);
	g_free(dirs);
}

int symdirs_add(struct symdirs *dirs, const char *dir)
{
	DIR *stream = opendir(dir);

	if (!stream)
		return fail_errno("cannot search %s for binaries", dir);
	closedir(stream);
	g_ptr_array_add(dirs->roots, g_strdup(dir));
	return 0;
}

static char *build_id_key(const struct build_id *id)
{
	return g_base64_encode(id->bytes, sizeof(id->bytes));
}

/* Takes ownership of @key. */
static void index_add(GHashTable *index, char *key, const char *path)
{
	GPtrArray *paths = g_hash_table_lookup(index, key);

	if (paths) {
		g_free(key);
	} else {
		paths = g_ptr_array_new_with_free_func(g_free);
		g_hash_table_insert(index, key, paths);
	}
	g_ptr_array_add(paths, g_strdup(path));
}

static void index_file(struct symdirs *dirs, const char *path)
{
	struct elf_file *file = elf_file_open_path(path);

	if (file && file->elf) {
		index_add(dirs->by_name, g_path_get_basename(path), path);
		if (file->build_id.size)
			index_add(dirs->by_build_id, build_id_key(&file->build_id), path);
	} else if (file && is_archive(file->fd)) {
		g_ptr_array_add(dirs->archives, g_strdup(path));
	}
	elf_file_close(file);
}

static int is_child(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/*
 * Build trees often consist of symbolic links, so we follow links, and enter each directory
 * only once however many links lead to it. We do not follow a link to an ancestor of @root: a
 * copy of a root file system can have links to "/", which would lead to this machine's own
 * root.
 */
static bool should_enter(GHashTable *seen, const char *root, const char *dir,
			 const struct stat *status)
{
	g_autofree char *real = NULL;
	g_autofree char *dir_prefix = NULL;

	if (!g_hash_table_add(seen, g_strdup_printf("%ju:%ju", (uintmax_t)status->st_dev,
						    (uintmax_t)status->st_ino)))
		return false;
	real = realpath(dir, NULL);
	if (!real || !root)
		return false;
	dir_prefix = g_build_filename(real, "/", NULL);
	return !g_str_has_prefix(root, dir_prefix);
}

static void index_tree(struct symdirs *dirs, const char *root, GHashTable *seen)
{
	g_autofree char *real_root = realpath(root, NULL);
	GQueue pending = G_QUEUE_INIT;

	g_queue_push_tail(&pending, g_strdup(root));
	while (pending.length) {
		g_autofree char *path = g_queue_pop_head(&pending);
		struct dirent **children;
		struct stat status;
		int count;

		if (stat(path, &status))
			continue;
		if (!S_ISDIR(status.st_mode)) {
			index_file(dirs, path);
			continue;
		}
		if (!should_enter(seen, real_root, path, &status))
			continue;
		count = scandir(path, &children, is_child, alphasort);
		if (count < 0) {
			pr_warn("cannot search %s for binaries: %s", path, g_strerror(errno));
			continue;
		}
		for (int i = 0; i < count; i++) {
			g_queue_push_tail(&pending,
					  g_build_filename(path, children[i]->d_name, NULL));
			free(children[i]);
		}
		free(children);
	}
}

static void ensure_indexed(struct symdirs *dirs)
{
	if (g_once_init_enter(&dirs->indexed)) {
		g_autoptr(GHashTable) seen = NULL;

		seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		for (guint i = 0; i < dirs->roots->len; i++)
			index_tree(dirs, dirs->roots->pdata[i], seen);
		g_once_init_leave(&dirs->indexed, 1);
	}
}

static GPtrArray *look_up(struct symdirs *dirs, GHashTable *index, const char *key)
{
	GPtrArray *copy = g_ptr_array_new(), *paths;

	ensure_indexed(dirs);
	paths = g_hash_table_lookup(index, key);
	for (guint i = 0; paths && i < paths->len; i++)
		g_ptr_array_add(copy, g_strdup(paths->pdata[i]));
	return copy;
}

void symdirs_by_build_id(struct symdirs *dirs, const struct build_id *id, GPtrArray *paths)
{
	g_autofree char *key = build_id_key(id);

	g_ptr_array_extend_and_steal(paths, look_up(dirs, dirs->by_build_id, key));
}

void symdirs_by_path(struct symdirs *dirs, const char *path, GPtrArray *paths)
{
	g_autofree char *name = g_path_get_basename(path);

	for (guint i = 0; i < dirs->roots->len; i++)
		g_ptr_array_add(paths, g_build_filename(dirs->roots->pdata[i], path, NULL));
	for (guint i = 0; i < dirs->roots->len; i++)
		g_ptr_array_add(paths, g_build_filename(dirs->roots->pdata[i], name, NULL));
}

static size_t common_suffix_length(const char *a, const char *b)
{
	size_t a_len = strlen(a), b_len = strlen(b), n = 0;

	while (n < a_len && n < b_len && a[a_len - n - 1] == b[b_len - n - 1])
		n++;
	return n;
}

static int longest_suffix_first(gconstpointer a, gconstpointer b, gpointer path)
{
	return compare_u64(common_suffix_length(*(char *const *)b, path),
			   common_suffix_length(*(char *const *)a, path));
}

void symdirs_by_name(struct symdirs *dirs, const char *path, GPtrArray *paths)
{
	g_autofree char *name = g_path_get_basename(path);
	GPtrArray *found = look_up(dirs, dirs->by_name, name);

	g_ptr_array_sort_with_data(found, longest_suffix_first, (gpointer)path);
	g_ptr_array_extend_and_steal(paths, found);
}

void symdirs_by_member(struct symdirs *dirs, const char *path, GPtrArray *paths)
{
	if (!archive_member(path))
		return;
	ensure_indexed(dirs);
	for (guint i = 0; i < dirs->archives->len; i++)
		g_ptr_array_add(paths, archive_join(dirs->archives->pdata[i], path));
}
