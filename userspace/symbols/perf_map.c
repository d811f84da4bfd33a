// SPDX-License-Identifier: GPL-2.0
#include "symbols/perf_map.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "uapi/profcollect_record.h"

#define LINE_SIZE_MAX 8192

struct range {
	u64 start;
	u64 end;
	const char *name;
};

struct perf_map {
	struct stat status; /* of the file, when it was read */
	GTree *ranges; /* of struct range, which do not overlap */
	GStringChunk *names;
};

/* Every window of a recording needs the same maps. */
static GHashTable *cache; /* PID -> struct perf_map */
static GMutex cache_lock;

char *perf_map_path(const char *dir, u32 pid)
{
	return g_strdup_printf("%s/perf-%u.map", dir, pid);
}

/* Opening a device or a FIFO could have effects, so @path_fd is an O_PATH descriptor. */
static int open_if_regular(int path_fd)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", path_fd);
	struct stat status;
	int fd = -1;

	if (path_fd < 0)
		return -1;
	if (!fstat(path_fd, &status) && S_ISREG(status.st_mode))
		fd = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close(path_fd);
	return fd;
}

int perf_map_open_in(const char *dir, u32 pid)
{
	g_autofree char *path = perf_map_path(dir, pid);

	return open_if_regular(open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC));
}

/* Returns the PID that the process has in its own namespace, or 0 if there is no such process. */
static u32 own_pid(u32 pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/status", pid), *status = NULL;
	char *line;

	if (!g_file_get_contents(path, &status, NULL, NULL))
		return 0;
	line = strstr(status, "\nNSpid:\t");
	if (!line)
		return pid;
	*strchrnul(line + 1, '\n') = '\0';
	return strtoul(strrchr(line, '\t'), NULL, 10);
}

int perf_map_open_live(u32 pid)
{
	/* A link in the process's tree must not lead out of that tree. */
	struct open_how how = { .flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	g_autofree char *root_path = g_strdup_printf("/proc/%u/root", pid);
	g_autofree char *path = perf_map_path("/tmp", own_pid(pid));
	int root = open(root_path, O_PATH | O_DIRECTORY | O_CLOEXEC), fd;

	if (root < 0)
		return -1;
	fd = open_if_regular((int)syscall(SYS_openat2, root, path, &how, sizeof(how)));
	close(root);
	return fd;
}

static int compare_ends(const void *a, const void *b, void *unused)
{
	return compare_u64(((const struct range *)a)->end, ((const struct range *)b)->end);
}

static void insert_range(GTree *ranges, struct range range)
{
	if (range.start < range.end)
		g_tree_insert(ranges, g_memdup2(&range, sizeof(range)), NULL);
}

/* Returns the first range that ends after @address, or NULL. */
static const struct range *range_after(GTree *ranges, u64 address)
{
	GTreeNode *node = g_tree_upper_bound(ranges, &(struct range){ .end = address });

	return node ? g_tree_node_key(node) : NULL;
}

static void replace_range(GTree *ranges, struct range new)
{
	const struct range *found;

	while ((found = range_after(ranges, new.start)) && found->start < new.end) {
		struct range old = *found;

		g_tree_remove(ranges, &old);
		insert_range(ranges, (struct range){ old.start, new.start, old.name });
		insert_range(ranges, (struct range){ new.end, old.end, old.name });
	}
	insert_range(ranges, new);
}

/* A line is "START SIZE NAME", with hexadecimal numbers. Any other line is ignored. */
static void add_line(struct perf_map *map, char *line)
{
	char *size_text, *name;
	u64 start = g_ascii_strtoull(line, &size_text, 16);
	u64 size = g_ascii_strtoull(size_text, &name, 16);

	if (!size || !g_ascii_isspace(*size_text) || !g_ascii_isspace(*name) ||
	    start + size < start)
		return;
	name = g_strstrip(name);
	name[strnlen(name, PROFCOLLECT_NAME_MAX - 1)] = '\0';
	if (*name)
		replace_range(map->ranges,
			      (struct range){ start, start + size,
					      g_string_chunk_insert(map->names, name) });
}

static struct perf_map *read_map(FILE *file, const struct stat *status)
{
	struct perf_map *map = g_atomic_rc_box_new(struct perf_map);
	char line[LINE_SIZE_MAX];
	bool at_start = true;

	map->status = *status;
	map->ranges = g_tree_new_full(compare_ends, NULL, g_free, NULL);
	map->names = g_string_chunk_new(1 << 16);
	/* The writer may never stop appending. */
	while (ftello(file) < status->st_size && fgets(line, sizeof(line), file)) {
		bool is_whole = strchr(line, '\n');

		if (at_start)
			add_line(map, line);
		at_start = is_whole;
	}
	return map;
}

static void clear_map(void *data)
{
	struct perf_map *map = data;

	g_tree_unref(map->ranges);
	g_string_chunk_free(map->names);
}

void perf_map_put(struct perf_map *map)
{
	if (map)
		g_atomic_rc_box_release_full(map, clear_map);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       !memcmp(&a->st_mtim, &b->st_mtim, sizeof(a->st_mtim));
}

struct perf_map *perf_map_get(int fd, u32 pid)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache_lock);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	struct stat status = {};
	struct perf_map *map;

	if (!file)
		return NULL;
	fstat(fd, &status);
	cache = cache ?: g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)perf_map_put);
	map = g_hash_table_lookup(cache, GUINT_TO_POINTER(pid));
	if (!map || !is_same_file(&map->status, &status)) {
		if (status.st_size > PERF_MAP_SIZE_MAX) {
			pr_warn("perf-%u.map is larger than %d MiB, so its names are not used", pid,
				PERF_MAP_SIZE_MAX >> 20);
			fseek(file, 0, SEEK_END);
		}
		map = read_map(file, &status);
		g_hash_table_insert(cache, GUINT_TO_POINTER(pid), map);
	}
	fclose(file);
	return g_atomic_rc_box_acquire(map);
}

const char *perf_map_find(const struct perf_map *map, u64 address)
{
	const struct range *range = map ? range_after(map->ranges, address) : NULL;

	return range && range->start <= address ? range->name : NULL;
}
