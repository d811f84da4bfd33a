// SPDX-License-Identifier: GPL-2.0
#include "symbols/local_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "symbols/archive.h"

#define DELETED " (deleted)"

/* One line of a mountinfo file. */
struct mount {
	dev_t device;
	char *root; /* the directory of the file system that is mounted */
	char *path; /* where this process can reach that directory */
};

/* The root directory of some processes. */
struct root {
	char *link; /* /proc/PID/root */
	char *path; /* within its mount namespace; not "/" after a chroot() */
};

/* A file that a process has mapped as code. */
struct mapped_file {
	char *link; /* in /proc/PID/map_files */
	char *name; /* its base name */
	u64 size;
};

struct local_files {
	gsize scanned; /* the arrays never change once this is set */
	GArray *mounts;
	GArray *roots;
	GArray *mapped;
};

static void mount_clear(struct mount *mount)
{
	g_free(mount->root);
	g_free(mount->path);
}

static void root_clear(struct root *root)
{
	g_free(root->link);
	g_free(root->path);
}

static void mapped_file_clear(struct mapped_file *file)
{
	g_free(file->link);
	g_free(file->name);
}

static GArray *array_new(size_t element_size, void *clear)
{
	GArray *array = g_array_new(false, false, element_size);

	g_array_set_clear_func(array, clear);
	return array;
}

struct local_files *local_files_new(void)
{
	struct local_files *files = g_new0(struct local_files, 1);

	files->mounts = array_new(sizeof(struct mount), mount_clear);
	files->roots = array_new(sizeof(struct root), root_clear);
	files->mapped = array_new(sizeof(struct mapped_file), mapped_file_clear);
	return files;
}

void local_files_free(struct local_files *files)
{
	g_array_unref(files->mounts);
	g_array_unref(files->roots);
	g_array_unref(files->mapped);
	g_free(files);
}

/* Calls @fn with the first @nr_fields fields of each line of a process's file. */
static void read_lines(struct local_files *files, GHashTable *seen, const char *process,
		       const char *name, guint nr_fields,
		       void (*fn)(struct local_files *files, GHashTable *seen, const char *process,
				  char **fields))
{
	g_autofree char *path = g_build_filename(process, name, NULL);
	FILE *file = fopen(path, "re");
	g_autofree char *line = NULL;
	size_t room = 0;

	if (!file)
		return;
	while (getline(&line, &room, file) > 0) {
		g_auto(GStrv) fields = g_strsplit(g_strchomp(line), " ", (int)nr_fields);

		if (g_strv_length(fields) == nr_fields)
			fn(files, seen, process, fields);
	}
	fclose(file);
}

enum { MOUNT_ID, MOUNT_PARENT, MOUNT_DEVICE, MOUNT_ROOT, MOUNT_POINT, MOUNT_REST, NR_MOUNT_FIELDS };

static void add_mount(struct local_files *files, GHashTable *seen, const char *process,
		      char **fields)
{
	g_autofree char *point = g_strcompress(fields[MOUNT_POINT]);
	char *minor;
	unsigned int major = strtoul(fields[MOUNT_DEVICE], &minor, 10);
	struct mount mount = {
		.device = makedev(major, *minor ? strtoul(minor + 1, NULL, 10) : 0),
		.root = g_strcompress(fields[MOUNT_ROOT]),
		.path = g_build_filename(process, "root", point, NULL),
	};

	g_array_append_val(files->mounts, mount);
}

enum { MAP_RANGE, MAP_MODE, MAP_OFFSET, MAP_DEVICE, MAP_INODE, MAP_PATH, NR_MAP_FIELDS };

static void add_mapping(struct local_files *files, GHashTable *seen, const char *process,
			char **fields)
{
	char *path = g_strchug(fields[MAP_PATH]), *rest;
	g_autofree char *link = NULL, *key = NULL;
	struct mapped_file file;
	struct statx status;
	u64 start;

	if (path[0] != '/')
		return;
	key = g_strjoin(" ", fields[MAP_DEVICE], fields[MAP_INODE], path, NULL);
	/* A process that has moved its code to anonymous memory still maps the file's data. */
	if (g_hash_table_contains(seen, key) || strchr(fields[MAP_MODE], 'w'))
		return;
	/* The names in map_files have no leading zeros. */
	start = g_ascii_strtoull(fields[MAP_RANGE], &rest, 16);
	link = g_strdup_printf("%s/map_files/%" PRIx64 "-%" PRIx64, process, start,
			       *rest ? g_ascii_strtoull(rest + 1, NULL, 16) : 0);
	/* Do not wait for the server of a network file system. */
	if (statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_SIZE, &status))
		return;
	if (g_str_has_suffix(path, DELETED))
		path[strlen(path) - strlen(DELETED)] = '\0';
	file = (struct mapped_file){ g_steal_pointer(&link), g_path_get_basename(path),
				     status.stx_size };
	g_array_append_val(files->mapped, file);
	g_hash_table_add(seen, g_steal_pointer(&key));
}

static void add_root(struct local_files *files, GHashTable *seen, const char *process)
{
	g_autofree char *link = g_build_filename(process, "root", NULL);
	g_autofree char *path = g_file_read_link(link, NULL);
	g_autofree char *namespace_link = g_build_filename(process, "ns/mnt", NULL);
	g_autofree char *namespace = g_file_read_link(namespace_link, NULL);
	struct root root;

	if (!path || !g_hash_table_add(seen, g_strconcat(namespace ?: "mnt", path, NULL)))
		return;
	root = (struct root){ g_steal_pointer(&link), g_steal_pointer(&path) };
	g_array_append_val(files->roots, root);
	read_lines(files, seen, process, "mountinfo", NR_MOUNT_FIELDS, add_mount);
}

static void scan(struct local_files *files)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GDir) dir = g_dir_open("/proc", 0, NULL);
	const char *name;

	add_root(files, seen, "/proc/self");
	while (dir && (name = g_dir_read_name(dir))) {
		g_autofree char *process = g_build_filename("/proc", name, NULL);

		if (!g_ascii_isdigit(name[0]))
			continue;
		add_root(files, seen, process);
		read_lines(files, seen, process, "maps", NR_MAP_FIELDS, add_mapping);
	}
}

/* The state of one local_files_search(). Each try_*() function returns true to end the search. */
struct search {
	const struct local_files *files;
	bool (*try)(void *context, const char *path);
	void *context;
	const char *path; /* of the binary, as it ran */
};

/* Tries @file as the binary or, for a library inside an archive, as the archive. */
static bool try_file(const struct search *search, const char *file)
{
	g_autofree char *path = archive_join(file, search->path);

	return search->try(search->context, path);
}

/* Tries the file whose path would be @path if the directory @dir were at @dir_path. */
static bool try_beneath(const struct search *search, const char *dir, const char *dir_path,
			const char *path)
{
	size_t length = strcmp(dir_path, "/") ? strlen(dir_path) : 0;
	g_autofree char *file = NULL;

	if (strncmp(path, dir_path, length) != 0 || (path[length] && path[length] != '/'))
		return false;
	file = g_strconcat(dir, path + length, NULL);
	return try_file(search, file);
}

/* A handle finds a file wherever it has been moved within its file system. */
static bool try_handle(const struct search *search, const struct mount *mount,
		       const struct origin *origin)
{
	size_t size = g_bytes_get_size(origin->handle);
	g_autofree struct file_handle *handle = g_malloc(sizeof(*handle) + size);
	int dir = size ? open(mount->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1, fd;
	g_autofree char *link = NULL;
	bool found;

	if (dir < 0)
		return false;
	handle->handle_bytes = size;
	handle->handle_type = origin->handle_type;
	memcpy(handle->f_handle, g_bytes_get_data(origin->handle, NULL), size);
	fd = open_by_handle_at(dir, handle, O_PATH | O_CLOEXEC);
	close(dir);
	if (fd < 0)
		return false;
	link = g_strdup_printf("/proc/self/fd/%d", fd);
	found = try_file(search, link);
	close(fd);
	return found;
}

/* Looks in each mount of the file system that stored the file. */
static bool try_mounts(const struct search *search, const struct origin *origin)
{
	const GArray *mounts = search->files->mounts;

	for (guint i = 0; i < mounts->len; i++) {
		const struct mount *mount = &g_array_index(mounts, struct mount, i);

		if (mount->device == origin->device &&
		    (try_beneath(search, mount->path, mount->root, origin->stored_path) ||
		     try_handle(search, mount, origin)))
			return true;
	}
	return false;
}

static bool try_roots(const struct search *search)
{
	g_autofree char *path = archive_path(search->path);
	const GArray *roots = search->files->roots;

	for (guint i = 0; i < roots->len; i++) {
		const struct root *root = &g_array_index(roots, struct root, i);

		if (try_beneath(search, root->link, root->path, path))
			return true;
	}
	return false;
}

/* Tries the mapped files that have the binary's name, or its @size unless that is 0. */
static bool try_mapped(const struct search *search, u64 size)
{
	g_autofree char *path = archive_path(search->path), *name = g_path_get_basename(path);
	const GArray *mapped = search->files->mapped;

	for (guint i = 0; i < mapped->len; i++) {
		const struct mapped_file *file = &g_array_index(mapped, struct mapped_file, i);

		if (((size && file->size == size) || !strcmp(file->name, name)) &&
		    try_file(search, file->link))
			return true;
	}
	return false;
}

/* Tries the files of the same @size beside the binary, where an upgrade may leave a backup. */
static bool try_siblings(const struct search *search, u64 size)
{
	g_autofree char *dir_path = g_path_get_dirname(search->path);
	g_autoptr(GDir) dir = g_dir_open(dir_path, 0, NULL);
	const char *name;

	while (dir && (name = g_dir_read_name(dir))) {
		g_autofree char *path = g_build_filename(dir_path, name, NULL);
		struct stat status;

		if (!lstat(path, &status) && (u64)status.st_size == size && try_file(search, path))
			return true;
	}
	return false;
}

void local_files_search(struct local_files *files, const struct binary *binary,
			bool (*try)(void *context, const char *path), void *context)
{
	struct search search = { files, try, context, binary->path };

	if (g_once_init_enter(&files->scanned)) {
		scan(files);
		g_once_init_leave(&files->scanned, 1);
	}
	if (!binary->origins && (try_roots(&search) || try_mapped(&search, binary->size)))
		return;
	binary_for_each_origin(origin, binary) {
		search.path = origin->path;
		if (try_mounts(&search, origin) || try_roots(&search) ||
		    try_mapped(&search, origin->size) || try_siblings(&search, origin->size))
			return;
	}
}
