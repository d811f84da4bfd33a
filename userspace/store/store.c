// SPDX-License-Identifier: GPL-2.0
#include "store/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILTER_FILE STATE_DIR "/filter"

/*
 * If a stem is taken, its time is advanced by up to this much before a number is
 * appended instead.
 */
#define STEM_SLACK_SECONDS 60

#define ANDROID_DIR "/data/misc/profcollect"
/* The first release used this. It belongs to Android's own Profcollect, which empties it at boot. */
#define OLD_ANDROID_DIR "/data/misc/profcollectd"

static const char *chosen_dir(const char *option)
{
	const char *path = option ?: getenv("PROFCOLLECT_DIR");

	return path && *path ? path : NULL;
}

/* Android's Profcollect has no state/. */
static bool android_data_is_in_old_dir(void)
{
	return on_android() && !access(OLD_ANDROID_DIR "/" STATE_DIR, F_OK) &&
	       access(ANDROID_DIR "/" STATE_DIR, F_OK);
}

/* If this fails, the old directory stays in use. */
static char *migrate_and_locate(const char *option)
{
	if (!chosen_dir(option) && android_data_is_in_old_dir())
		rename(OLD_ANDROID_DIR, ANDROID_DIR);
	return store_locate(option);
}

char *store_locate(const char *option)
{
	const char *path = chosen_dir(option);

	if (!path && android_data_is_in_old_dir())
		path = OLD_ANDROID_DIR;
	if (!path)
		path = on_android() ? ANDROID_DIR : "/var/lib/profcollect";
	/* The path is not canonicalised, because that would misread ".." after a symbolic link. */
	if (!g_path_is_absolute(path)) {
		g_autofree char *current = g_get_current_dir();

		return g_build_filename(current, path, NULL);
	}
	return g_strdup(path);
}

int store_fail_unusable(const char *path, int err)
{
	return fail(err, "cannot use the data directory %s: %s; %s", path, g_strerror(err),
		    err == EACCES ? "run this as root, or choose another with --data-dir" :
				    "choose another with --data-dir");
}

static int open_at(const char *path, struct store **store)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return store_fail_unusable(path, errno);
	*store = g_new(struct store, 1);
	**store = (struct store){ .path = g_strdup(path), .fd = fd };
	return 0;
}

int store_open(const char *option, struct store **store)
{
	static const char *const dirs[] = { TRACE_DIR,	HELD_DIR,  OUTPUT_DIR,
					    REPORT_DIR, STATE_DIR, COPIES_DIR };
	g_autofree char *path = migrate_and_locate(option);

	*store = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(dirs); i++) {
		g_autofree char *dir = g_build_filename(path, dirs[i], NULL);

		if (g_mkdir_with_parents(dir, 0700))
			return store_fail_unusable(path, errno);
	}
	return open_at(path, store);
}

int store_open_existing(const char *option, struct store **store)
{
	g_autofree char *path = migrate_and_locate(option);

	*store = NULL;
	if (access(path, F_OK) && errno == ENOENT)
		return 0;
	return open_at(path, store);
}

void store_close(struct store *store)
{
	if (!store)
		return;
	close(store->fd);
	g_free(store->path);
	g_free(store);
}

int store_check_writable(const struct store *store, const char *dir)
{
	g_autofree char *probe = g_strconcat(dir, "/.probe", NULL);
	int fd, err = 0;

	fd = openat(store->fd, probe, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd < 0)
		return store_fail_unusable(store->path, errno);
	if (write(fd, "", 1) < 0)
		err = store_fail_unusable(store->path, errno);
	close(fd);
	unlinkat(store->fd, probe, 0);
	return err;
}

int store_load_filter(const struct store *store, char **regex)
{
	return store_read(store, FILTER_FILE, regex, NULL);
}

int store_save_filter(const struct store *store, const char *regex)
{
	if (regex)
		return store_write(store, FILTER_FILE, regex, strlen(regex));
	return store_remove(store, FILTER_FILE) ?: store_sync_parent(store, FILTER_FILE);
}

char *store_path(const struct store *store, const char *name)
{
	return g_build_filename(store->path, name, NULL);
}

void store_print(const struct store *store, const char *label, const char *name)
{
	g_autofree char *path = store_path(store, name), *text = printable(path);

	printf("%s%s\n", label, text);
}

bool store_has(const struct store *store, const char *name)
{
	struct stat st;

	return !fstatat(store->fd, name, &st, AT_SYMLINK_NOFOLLOW);
}

static void clear_file(void *file)
{
	g_free(((struct store_file *)file)->name);
}

int store_list(const struct store *store, const char *dir, const char *suffix, GArray **files)
{
	struct dirent **entries = NULL;
	int count = scandirat(store->fd, dir, &entries, NULL, alphasort);

	if (count < 0 && errno != ENOENT)
		return fail_errno("%s/%s", store->path, dir);
	*files = g_array_new(false, false, sizeof(struct store_file));
	g_array_set_clear_func(*files, clear_file);
	for (int i = 0; i < count; i++) {
		g_autofree char *name = g_build_filename(dir, entries[i]->d_name, NULL);
		struct stat st;

		if (entries[i]->d_name[0] != '.' && g_str_has_suffix(name, suffix) &&
		    !fstatat(store->fd, name, &st, 0) && S_ISREG(st.st_mode)) {
			struct store_file file = { g_steal_pointer(&name), st.st_size,
						   st.st_mtime };

			g_array_append_val(*files, file);
		}
		free(entries[i]);
	}
	free(entries);
	return 0;
}

u64 store_files_size(const GArray *files)
{
	u64 size = 0;

	store_for_each(file, files)
		size += file->size;
	return size;
}

int store_read(const struct store *store, const char *name, char **contents, size_t *size)
{
	g_autofree char *path = store_path(store, name);
	g_autoptr(GError) error = NULL;

	if (g_file_get_contents(path, contents, size, &error) || error->code == G_FILE_ERROR_NOENT)
		return 0;
	return fail(EIO, "%s", error->message);
}

int store_write(const struct store *store, const char *name, const void *contents, size_t size)
{
	g_autofree char *dir = g_path_get_dirname(name), *base = g_path_get_basename(name);
	g_autofree char *staged = g_strconcat(dir, "/.", base, NULL);
	int err = store_stage(store, staged, contents, size);

	if (err)
		return err;
	if (renameat(store->fd, staged, store->fd, name))
		return fail_errno("%s/%s", store->path, name);
	return store_sync_parent(store, name);
}

int store_remove(const struct store *store, const char *name)
{
	if (unlinkat(store->fd, name, 0) && errno != ENOENT)
		return fail_errno("cannot remove %s/%s", store->path, name);
	return 0;
}

int store_create(const struct store *store, const char *name, FILE **file)
{
	int fd, err = store_remove(store, name);

	if (err)
		return err;
	fd = openat(store->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return fail_errno("%s/%s", store->path, name);
	*file = fdopen(fd, "w");
	if (!*file) {
		err = fail_errno("%s/%s", store->path, name);
		close(fd);
	}
	return err;
}

int store_finish(const struct store *store, const char *name, FILE *file)
{
	int err = 0;

	if (fflush(file) || ferror(file) || fsync(fileno(file)))
		err = fail_errno("%s/%s", store->path, name);
	if (fclose(file) && !err)
		err = fail_errno("%s/%s", store->path, name);
	err = err ?: store_sync_parent(store, name);
	if (err)
		store_remove(store, name);
	return err;
}

int store_stage(const struct store *store, const char *name, const void *contents, size_t size)
{
	FILE *file = NULL;
	int err = store_create(store, name, &file);

	if (!file)
		return err;
	fwrite(contents, 1, size, file);
	return store_finish(store, name, file);
}

int store_sync_parent(const struct store *store, const char *name)
{
	g_autofree char *dir = g_path_get_dirname(name);
	int fd = openat(store->fd, dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC), err = 0;

	/* EINVAL means that the file system cannot sync a directory. */
	if (fd < 0 || (fsync(fd) && errno != EINVAL))
		err = fail_errno("%s/%s", store->path, dir);
	if (fd >= 0)
		close(fd);
	return err;
}

char *store_stem_of(const char *name)
{
	const char *base = strrchr(name, '/') + 1;

	return g_strndup(base, strrchr(base, '.') - base);
}

char *store_trace_name(const char *stem)
{
	return g_strconcat(TRACE_DIR "/", stem, TRACE_SUFFIX, NULL);
}

char *store_held_name(const char *stem)
{
	return g_strconcat(HELD_DIR "/", stem, TRACE_SUFFIX, NULL);
}

char *store_profile_name(const char *stem)
{
	return g_strconcat(OUTPUT_DIR "/", stem, PROFILE_SUFFIX, NULL);
}

static bool stem_processed(const struct store *store, const char *stem)
{
	g_autofree char *held = store_held_name(stem), *profile = store_profile_name(stem);

	return store_has(store, held) || store_has(store, profile);
}

char *store_new_stem(const struct store *store, s64 seconds, const char *tag)
{
	for (int attempt = 0;; attempt++) {
		bool unnumbered = attempt <= STEM_SLACK_SECONDS;
		time_t time = seconds + (unnumbered ? attempt : 0);
		g_autofree char *trace = NULL;
		char stamp[32], *stem;
		struct tm tm;

		strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", gmtime_r(&time, &tm));
		stem = unnumbered ? g_strdup_printf("%s_%s", stamp, tag) :
				    g_strdup_printf("%s_%s-%d", stamp, tag,
						    attempt - STEM_SLACK_SECONDS);
		trace = store_trace_name(stem);
		if (!store_has(store, trace) && !stem_processed(store, stem))
			return stem;
		g_free(stem);
	}
}

char *store_unused_stem(const struct store *store, const char *stem)
{
	char *unused = g_strdup(stem);

	for (int number = 1; stem_processed(store, unused); number++) {
		g_free(unused);
		unused = g_strdup_printf("%s-%d", stem, number);
	}
	return unused;
}
