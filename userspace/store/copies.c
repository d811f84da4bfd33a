// SPDX-License-Identifier: GPL-2.0
/*
 * A copy keeps the modification time of its original, which identifies a binary that has no build
 * ID. Its access time says when a trace last needed it. A copy stays after its traces have gone,
 * because the next window will mostly need the same binaries.
 */
#include "store/copies.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/input.h"
#include "symbols/elf_file.h"

#define STAGED_COPY COPIES_DIR "/.staged"

struct copy {
	const char *name;
	u64 size; /* on disk */
	s64 needed_at;
};

struct copier {
	const struct store *store;
	struct images *images;
	u64 limit;
	u64 used;
	GArray *files; /* struct store_file; owns the names */
	GArray *spare; /* struct copy, the longest unused last */
};

static int latest_first(const void *a, const void *b)
{
	return compare_u64(((const struct copy *)b)->needed_at,
			   ((const struct copy *)a)->needed_at);
}

/* A trace marks its copies after it has been stored, so older marks are of traces that have gone. */
static s64 oldest_waiting_trace(const struct store *store)
{
	g_autoptr(GArray) traces = NULL;
	s64 oldest = time(NULL);

	if (store_list(store, TRACE_DIR, TRACE_SUFFIX, &traces))
		return 0;
	store_for_each(trace, traces)
		oldest = MIN(oldest, trace->mtime);
	return oldest;
}

static void measure(struct copier *copier)
{
	s64 oldest = oldest_waiting_trace(copier->store);

	store_for_each(file, copier->files) {
		struct stat status;
		struct copy copy;

		if (fstatat(copier->store->fd, file->name, &status, 0))
			continue;
		copy = (struct copy){ file->name, status.st_blocks * S_BLKSIZE, status.st_atime };
		copier->used += copy.size;
		if (copy.needed_at < oldest)
			g_array_append_val(copier->spare, copy);
	}
	g_array_sort(copier->spare, latest_first);
}

static bool mark_needed(const struct store *store, const char *name)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_NOW }, { .tv_nsec = UTIME_OMIT } };

	return !utimensat(store->fd, name, times, 0);
}

static bool make_room(struct copier *copier, u64 size)
{
	GArray *spare = copier->spare;

	for (; size <= copier->limit && copier->used + size > copier->limit && spare->len;
	     g_array_set_size(spare, spare->len - 1)) {
		const struct copy *copy = &g_array_index(spare, struct copy, spare->len - 1);
		struct stat status;

		/* One of our own traces may have marked the copy since it was measured. */
		if (!fstatat(copier->store->fd, copy->name, &status, 0) &&
		    status.st_atime == copy->needed_at && !store_remove(copier->store, copy->name))
			copier->used -= copy->size;
	}
	return copier->used + size <= copier->limit;
}

static int write_copy(const struct store *store, const struct elf_file *original, const char *name)
{
	FILE *file;
	int err = store_create(store, STAGED_COPY, &file), copy_err;

	if (err)
		return err;
	copy_err = elf_file_copy_without_dwarf(original, fileno(file));
	err = store_finish(store, STAGED_COPY, file);
	if (!err && copy_err)
		err = fail(-copy_err, "cannot copy %s: %s", original->path, g_strerror(-copy_err));
	if (!err && renameat(store->fd, STAGED_COPY, store->fd, name))
		err = fail_errno("%s/%s", store->path, name);
	if (err)
		store_remove(store, STAGED_COPY);
	return err;
}

static void copy_binary(struct copier *copier, const struct binary *binary)
{
	g_autofree char *digest = binary_digest(binary);
	g_autofree char *name = g_build_filename(COPIES_DIR, digest, NULL);
	struct elf_file *original;
	u64 size;

	if (mark_needed(copier->store, name))
		return;
	original = images_open_code(copier->images, binary);
	if (!original)
		return;
	size = elf_file_size_without_dwarf(original);
	if (make_room(copier, size) && !write_copy(copier->store, original, name)) {
		mark_needed(copier->store, name);
		copier->used += size;
	}
	elf_file_close(original);
}

static int copy_binaries_of(void *copier, struct capture *capture)
{
	g_autoptr(GList) binaries = spaces_list_binaries(capture->spaces);

	for (GList *each = binaries; each; each = each->next)
		copy_binary(copier, each->data);
	capture->free(capture);
	return 0;
}

static int ignore_profile(void *unused, struct profile *profile)
{
	profile_free(profile);
	return 0;
}

void copies_make(const struct store *store, const GPtrArray *names, struct images *images,
		 u64 limit)
{
	g_autoptr(GArray) files = NULL, spare = g_array_new(false, false, sizeof(struct copy));
	struct copier copier = { .store = store, .images = images, .limit = limit, .spare = spare };
	const struct input_reader reader = {
		.capture = copy_binaries_of,
		.profile = ignore_profile,
		.context = &copier,
	};

	if (store_list(store, COPIES_DIR, "", &files))
		return;
	copier.files = files;
	measure(&copier);
	make_room(&copier, 0);
	for (guint i = 0; i < names->len; i++) {
		g_autofree char *path = store_path(store, names->pdata[i]);

		/* A trace may have been decoded meanwhile. */
		if (store_has(store, names->pdata[i]))
			input_read(path, &reader);
	}
}

void copies_use(const struct store *store, struct images *images)
{
	g_autofree char *dir = store_path(store, COPIES_DIR);

	images_use_copies(images, dir);
}
