// SPDX-License-Identifier: GPL-2.0
#include "service/perf_map_saver.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/perf_map.h"

#define FIRST_DELAY_US 50000
#define OPEN_FILES_MAX 256
/* A new process may be about to enter its namespaces, so it is looked at this often. */
#define NR_LOOKS 3

static const char *const namespaces[] = { "mnt", "pid" };

struct perf_map_saver {
	GThread *thread;
	GAsyncQueue *stop;
	ino_t own_namespaces[ARRAY_SIZE(namespaces)];
	GHashTable *looks; /* PID -> how often the process has been found in our namespaces */
	GHashTable *files; /* PID -> the descriptor of its map */
};

static ino_t namespace_of(const char *process, size_t index)
{
	g_autofree char *path = g_strdup_printf("/proc/%s/ns/%s", process, namespaces[index]);
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino;
}

static bool shares_namespaces(const struct perf_map_saver *saver, const char *process)
{
	for (size_t i = 0; i < ARRAY_SIZE(namespaces); i++)
		if (namespace_of(process, i) != saver->own_namespaces[i])
			return false;
	return true;
}

static void scan(struct perf_map_saver *saver, bool is_first)
{
	g_autoptr(GDir) dir = g_dir_open("/proc", 0, NULL);
	g_autoptr(GHashTable) earlier = saver->looks;
	const char *name;

	saver->looks = g_hash_table_new(NULL, NULL);
	while (dir && (name = g_dir_read_name(dir))) {
		u32 pid = strtoul(name, NULL, 10);
		void *key = GUINT_TO_POINTER(pid);
		guint looks = GPOINTER_TO_UINT(g_hash_table_lookup(earlier, key));
		int fd;

		if (!pid || g_hash_table_contains(saver->files, key))
			continue;
		if (looks >= NR_LOOKS || shares_namespaces(saver, name)) {
			g_hash_table_insert(saver->looks, key,
					    GUINT_TO_POINTER(is_first ? NR_LOOKS : looks + 1));
			continue;
		}
		fd = g_hash_table_size(saver->files) < OPEN_FILES_MAX ? perf_map_open_live(pid) :
									-1;
		if (fd >= 0)
			g_hash_table_insert(saver->files, key, GINT_TO_POINTER(fd));
	}
}

static void *watch(void *data)
{
	struct perf_map_saver *saver = data;

	for (u64 delay = FIRST_DELAY_US; !g_async_queue_timeout_pop(saver->stop, delay);
	     delay = MIN(delay + delay / 2, G_USEC_PER_SEC))
		scan(saver, false);
	return NULL;
}

struct perf_map_saver *perf_map_saver_start(void)
{
	struct perf_map_saver *saver = g_new(struct perf_map_saver, 1);
	sigset_t all, old;

	for (size_t i = 0; i < ARRAY_SIZE(namespaces); i++)
		saver->own_namespaces[i] = namespace_of("self", i);
	saver->stop = g_async_queue_new();
	saver->looks = g_hash_table_new(NULL, NULL);
	saver->files = g_hash_table_new(NULL, NULL);
	scan(saver, true);
	/* The signals that end a recording are for the main thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	saver->thread = g_thread_new("perf-maps", watch, saver);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return saver;
}

static void save(void *pid, void *value, void *dir)
{
	g_autofree char *path = perf_map_path(dir, GPOINTER_TO_UINT(pid));
	int from = GPOINTER_TO_INT(value);
	int to = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (to < 0 || sendfile(to, from, NULL, PERF_MAP_SIZE_MAX) < 0)
		pr_warn("%s: %s; generated code will have no names", path, g_strerror(errno));
	if (to >= 0)
		close(to);
	close(from);
}

void perf_map_saver_finish(struct perf_map_saver *saver, const char *dir)
{
	g_async_queue_push(saver->stop, saver);
	g_thread_join(saver->thread);
	g_hash_table_foreach(saver->files, save, (void *)dir);
	g_hash_table_unref(saver->files);
	g_hash_table_unref(saver->looks);
	g_async_queue_unref(saver->stop);
	g_free(saver);
}
