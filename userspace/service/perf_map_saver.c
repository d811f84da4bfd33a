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
/* A new process may be about to enter its namespaces, so it is looked at this many times. */
#define NR_LOOKS 3
/* With more new PIDs than this, listing /proc is quicker than trying each of them. */
#define NEW_PIDS_MAX 1024

static const char *const namespaces[] = { "mnt", "pid" };

struct perf_map_saver {
	GThread *thread;
	GAsyncQueue *stop;
	ino_t own_namespaces[ARRAY_SIZE(namespaces)];
	u32 last_pid; /* the newest PID at the last scan */
	GHashTable *candidates; /* PID -> the number of looks that remain */
	GHashTable *files; /* PID -> the descriptor of its map */
};

/* Returns 0 if the process has exited. */
static ino_t namespace_of(u32 pid, size_t index)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/ns/%s", pid, namespaces[index]);
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino;
}

static bool is_in_container(const struct perf_map_saver *saver, u32 pid)
{
	for (size_t i = 0; i < ARRAY_SIZE(namespaces); i++) {
		ino_t inode = namespace_of(pid, i);

		if (inode != saver->own_namespaces[i])
			return inode;
	}
	return false;
}

static u32 read_last_pid(void)
{
	g_autofree char *text = NULL;
	const char *field;

	if (!g_file_get_contents("/proc/loadavg", &text, NULL, NULL))
		return 0;
	field = strrchr(text, ' ');
	return field ? strtoul(field, NULL, 10) : 0;
}

static void add_candidate(struct perf_map_saver *saver, u32 pid, guint looks)
{
	if (pid && !g_hash_table_contains(saver->files, GUINT_TO_POINTER(pid)))
		g_hash_table_insert(saver->candidates, GUINT_TO_POINTER(pid),
				    GUINT_TO_POINTER(looks));
}

static void add_all_processes(struct perf_map_saver *saver, guint looks)
{
	g_autoptr(GDir) dir = g_dir_open("/proc", 0, NULL);
	const char *name;

	while (dir && (name = g_dir_read_name(dir)))
		add_candidate(saver, strtoul(name, NULL, 10), looks);
}

/* The scan disturbs what is being sampled, so its cost follows the number of new processes. */
static void add_new_processes(struct perf_map_saver *saver)
{
	u32 previous = saver->last_pid;

	saver->last_pid = read_last_pid();
	/* The difference is also large after the PIDs have wrapped around. */
	if (saver->last_pid - previous > NEW_PIDS_MAX) {
		add_all_processes(saver, NR_LOOKS);
		return;
	}
	for (u32 pid = previous + 1; pid <= saver->last_pid; pid++)
		if (!tgkill((pid_t)pid, (pid_t)pid, 0)) /* fails for any thread but the first */
			add_candidate(saver, pid, NR_LOOKS);
}

/* A process in a container stays a candidate until it has a map, or exits. */
static void look_at_candidates(struct perf_map_saver *saver)
{
	GHashTableIter iter;
	void *key, *looks;

	g_hash_table_iter_init(&iter, saver->candidates);
	while (g_hash_table_size(saver->files) < OPEN_FILES_MAX &&
	       g_hash_table_iter_next(&iter, &key, &looks)) {
		guint remaining = GPOINTER_TO_UINT(looks) - 1;

		if (is_in_container(saver, GPOINTER_TO_UINT(key))) {
			int fd = perf_map_open_live(GPOINTER_TO_UINT(key));

			if (fd < 0)
				continue;
			g_hash_table_insert(saver->files, key, GINT_TO_POINTER(fd));
			remaining = 0;
		}
		if (remaining)
			g_hash_table_iter_replace(&iter, GUINT_TO_POINTER(remaining));
		else
			g_hash_table_iter_remove(&iter);
	}
}

static void *watch(void *data)
{
	struct perf_map_saver *saver = data;

	for (u64 delay = FIRST_DELAY_US; !g_async_queue_timeout_pop(saver->stop, delay);
	     delay = MIN(delay + delay / 2, G_USEC_PER_SEC)) {
		if (g_hash_table_size(saver->files) < OPEN_FILES_MAX)
			add_new_processes(saver);
		look_at_candidates(saver);
	}
	return NULL;
}

struct perf_map_saver *perf_map_saver_start(void)
{
	struct perf_map_saver *saver = g_new(struct perf_map_saver, 1);
	sigset_t all, old;

	for (size_t i = 0; i < ARRAY_SIZE(namespaces); i++)
		saver->own_namespaces[i] = namespace_of(getpid(), i);
	saver->stop = g_async_queue_new();
	saver->candidates = g_hash_table_new(NULL, NULL);
	saver->files = g_hash_table_new(NULL, NULL);
	saver->last_pid = read_last_pid();
	add_all_processes(saver, 1);
	look_at_candidates(saver);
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
	g_hash_table_unref(saver->candidates);
	g_async_queue_unref(saver->stop);
	g_free(saver);
}
