// SPDX-License-Identifier: GPL-2.0
#include "symbols/search.h"

#include <elfutils/libdwelf.h>
#include <unistd.h>

#include "symbols/debuginfod.h"
#include "symbols/elf_file.h"
#include "symbols/live_code.h"
#include "symbols/local_files.h"
#include "symbols/symdirs.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

struct images {
	struct symdirs *dirs;
	char *copies_dir; /* may be NULL */
	struct local_files *local_files;
	bool allow_mismatch;
	bool debuginfod;
	GMutex lock; /* protects @searches, but not the contents of its entries */
	GHashTable *searches; /* struct binary -> struct search */
};

/* Why a search failed. Candidates are tried best first, so only the first reason is kept. */
struct failure {
	int err;
	char *why;
};

/* A failed search for a binary, as one input described it. */
struct attempt {
	struct binary *binary;
	struct failure failure;
};

/* The cached results of the searches for one build. */
struct search {
	GMutex lock; /* protects the other fields */
	GPtrArray *images; /* usually one; more if copies of the build differ in their addresses */
	/* One build can have run from several files, of which only some still exist. */
	GPtrArray *attempts;
	bool warned;
};

static void attempt_free(gpointer data)
{
	struct attempt *attempt = data;

	binary_free(attempt->binary);
	g_free(attempt->failure.why);
	g_free(attempt);
}

static void search_free(gpointer data)
{
	struct search *search = data;

	g_mutex_clear(&search->lock);
	g_ptr_array_unref(search->images);
	g_ptr_array_unref(search->attempts);
	g_free(search);
}

struct images *images_new(void)
{
	struct images *images = g_new0(struct images, 1);

	images->dirs = symdirs_new();
	images->local_files = local_files_new();
	g_mutex_init(&images->lock);
	images->searches = g_hash_table_new_full(binary_hash, binary_equal,
						 (GDestroyNotify)binary_free, search_free);
	return images;
}

void images_free(struct images *images)
{
	if (!images)
		return;
	g_hash_table_unref(images->searches);
	g_mutex_clear(&images->lock);
	symdirs_free(images->dirs);
	local_files_free(images->local_files);
	g_free(images->copies_dir);
	g_free(images);
}

int images_add_dir(struct images *images, const char *dir)
{
	return symdirs_add(images->dirs, dir);
}

void images_use_copies(struct images *images, const char *dir)
{
	g_free(images->copies_dir);
	images->copies_dir = g_strdup(dir);
}

void images_allow_mismatch(struct images *images)
{
	images->allow_mismatch = true;
}

int images_use_debuginfod(struct images *images)
{
	int err = debuginfod_start();

	images->debuginfod = !err;
	return err;
}

/* Returns a message that says how @file differs from @binary, or NULL if they match. */
static char *describe_mismatch(const struct elf_file *file, const struct binary *binary)
{
	if (binary->build_id.size && !binary->is_dump) {
		g_autofree char *wanted = build_id_to_hex(&binary->build_id);
		g_autofree char *found = build_id_to_hex(&file->build_id);

		if (!memcmp(binary->build_id.bytes, file->build_id.bytes, BUILD_ID_SIZE))
			return NULL;
		return g_strdup_printf("%s has build ID %s, but the binary that ran had %s",
				       file->path, *found ? found : "(none)", wanted);
	}
	if (binary->size && binary->size != (u64)file->stat.st_size)
		return g_strdup_printf("%s has %jd bytes, but the binary that ran had %" PRIu64
				       " bytes and no build ID",
				       file->path, (intmax_t)file->stat.st_size, binary->size);
	if (binary->mtime && binary->mtime != elf_file_mtime(file))
		return g_strdup_printf(
			"%s has a different modification time from the binary that ran, which had no build ID",
			file->path);
	return NULL;
}

/* Takes ownership of @why. */
static void note_failure(struct failure *failure, int err, char *why)
{
	if (failure->why) {
		g_free(why);
		return;
	}
	failure->err = err;
	failure->why = why;
}

/* Reads the image of @file. If @strict is false, another build is accepted with a warning. */
static struct image *try_file(const struct elf_file *file, const struct binary *binary, bool strict,
			      struct failure *failure)
{
	g_autofree char *difference = NULL;
	struct image *image = NULL;
	const char *why;

	if (file->elf || binary->is_dump)
		difference = describe_mismatch(file, binary);
	if (!difference || !strict) {
		image = image_read(file, binary, &why);
		if (!image) {
			note_failure(failure, -ENOENT, g_strdup_printf("%s %s", file->path, why));
			return NULL;
		}
	}
	if (!difference && !image_fits_layout(image, binary))
		difference = g_strdup_printf(
			"%s has its code at other addresses than the binary that ran", file->path);
	if (difference && strict) {
		note_failure(failure, -ESTALE, g_steal_pointer(&difference));
		g_clear_pointer(&image, image_free);
	} else if (difference) {
		pr_warn("%s; using the file anyway, so its counts may be wrong", difference);
	}
	return image;
}

static struct image *try_path(const char *path, const struct binary *binary, bool strict,
			      struct failure *failure)
{
	struct elf_file *file = elf_file_open_path(path);
	struct image *image = NULL;

	if (file)
		image = try_file(file, binary, strict, failure);
	else if (errno != ENOENT && errno != ENOTDIR)
		note_failure(failure, -ENOENT, g_strdup_printf("%s: %s", path, g_strerror(errno)));
	elf_file_close(file);
	return image;
}

static struct image *try_paths(const GPtrArray *paths, const struct binary *binary, bool strict,
			       struct failure *failure)
{
	struct image *image = NULL;

	for (guint i = 0; !image && i < paths->len; i++)
		image = try_path(paths->pdata[i], binary, strict, failure);
	return image;
}

/* Returns the paths at which @binary might be, best first. */
static GPtrArray *candidate_paths(struct images *images, const struct binary *binary)
{
	const char *name = binary->type == BINARY_KERNEL ? "vmlinux" : binary->path;
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	if (binary->is_dump) {
		g_ptr_array_add(paths, g_strdup(binary->path));
		symdirs_by_path(images->dirs, binary->path, paths);
		return paths;
	}
	if (binary->build_id.size)
		symdirs_by_build_id(images->dirs, &binary->build_id, paths);
	/*
	 * Accept a file of the same name from anywhere in a tree only if its build ID or size
	 * can be checked, or if the user allows a mismatch.
	 */
	if (binary->build_id.size || binary->size || images->allow_mismatch)
		symdirs_by_name(images->dirs, name, paths);
	symdirs_by_path(images->dirs, name, paths);
	if (binary->build_id.size || binary->size)
		symdirs_by_member(images->dirs, name, paths);
	g_ptr_array_add(paths, g_strdup(binary->path));
	binary_for_each_origin(origin, binary)
		if (strcmp(origin->path, binary->path) != 0)
			g_ptr_array_add(paths, g_strdup(origin->path));
	return paths;
}

static void warn_missing(const struct binary *binary, const struct failure *failure)
{
	g_autofree char *id = build_id_to_hex(&binary->build_id);

	if (failure->why)
		pr_warn("cannot use %s: %s; pass the directory of the correct file with --symdir",
			binary->path, failure->why);
	else
		pr_warn("cannot find %s (%s%s); pass its directory with --symdir", binary->path,
			*id ? "build ID " : "no build ID", id);
}

static char *download(struct images *images, const struct build_id *id, enum remote_kind kind)
{
	return images->debuginfod && id->size ? debuginfod_fetch(id, kind) : NULL;
}

struct local_search {
	const struct binary *binary;
	struct image *image;
};

/* Most of these paths are guesses, so the reason why one fails is of no use to the user. */
static bool try_local_path(void *context, const char *path)
{
	struct local_search *local = context;
	struct elf_file *file = elf_file_open_path(path);
	struct failure ignored = {};

	if (file)
		local->image = try_file(file, local->binary, true, &ignored);
	if (local->image)
		image_keep_open(local->image, file);
	elf_file_close(file);
	g_free(ignored.why);
	return local->image;
}

static struct image *find_on_this_machine(struct images *images, const struct binary *binary)
{
	struct local_search local = { .binary = binary };
	g_autofree char *digest = binary_digest(binary), *copy = NULL;

	if (binary->is_dump || binary->path[0] != '/' || !(binary->build_id.size || binary->size))
		return NULL;
	if (images->copies_dir)
		copy = g_build_filename(images->copies_dir, digest, NULL);
	if (copy && try_local_path(&local, copy))
		return local.image;
	/* Without an origin, the only ways are through other processes, and those need root. */
	if (binary->origins || !geteuid())
		local_files_search(images->local_files, binary, try_local_path, &local);
	return local.image;
}

static struct image *find_image(struct images *images, const struct binary *binary,
				struct failure *failure)
{
	g_autoptr(GPtrArray) paths = candidate_paths(images, binary);
	struct image *image = try_paths(paths, binary, true, failure);
	g_autofree char *remote = NULL;

	image = image ?: find_on_this_machine(images, binary);
	if (!image)
		remote = download(images, &binary->build_id, REMOTE_EXECUTABLE);
	if (remote)
		image = try_path(remote, binary, true, failure);
	if (!image && images->allow_mismatch)
		image = try_paths(paths, binary, false, failure);
	return image;
}

static struct search *get_search(struct images *images, const struct binary *binary)
{
	struct search *search;

	g_mutex_lock(&images->lock);
	search = g_hash_table_lookup(images->searches, binary);
	if (!search) {
		search = g_new0(struct search, 1);
		g_mutex_init(&search->lock);
		search->images = g_ptr_array_new_with_free_func((GDestroyNotify)image_free);
		search->attempts = g_ptr_array_new_with_free_func(attempt_free);
		g_hash_table_insert(images->searches, binary_copy(binary), search);
	}
	g_mutex_unlock(&images->lock);
	return search;
}

/* Returns whether @attempt has looked everywhere that a search for @binary would look. */
static bool covers(const struct attempt *attempt, const struct binary *binary)
{
	if (strcmp(attempt->binary->path, binary->path) != 0 ||
	    binary_compare_layouts(attempt->binary, binary))
		return false;
	binary_for_each_origin(origin, binary)
		if (!binary_has_origin(attempt->binary, origin))
			return false;
	return true;
}

/* Sets *@image and returns NULL, or returns the failure. The caller holds the lock of @search. */
static const struct failure *run_search(struct images *images, struct search *search,
					const struct binary *binary, const struct image **image)
{
	struct failure failure = { .err = -ENOENT };
	struct attempt *attempt;
	struct image *found;

	for (guint i = 0; i < search->images->len; i++) {
		*image = search->images->pdata[i];
		if (images->allow_mismatch || image_fits_layout(*image, binary))
			return NULL;
	}
	*image = NULL;
	for (guint i = search->attempts->len; i--;) {
		attempt = search->attempts->pdata[i];
		if (covers(attempt, binary))
			return &attempt->failure;
	}
	*image = found = find_image(images, binary, &failure);
	if (found) {
		g_ptr_array_add(search->images, found);
		g_free(failure.why);
		return NULL;
	}
	attempt = g_new(struct attempt, 1);
	*attempt = (struct attempt){ binary_copy(binary), failure };
	g_ptr_array_add(search->attempts, attempt);
	return &attempt->failure;
}

static int look_up(struct images *images, const struct binary *binary, bool warn,
		   const struct image **image)
{
	struct search *search = get_search(images, binary);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&search->lock);
	const struct failure *failure = run_search(images, search, binary, image);

	if (failure && warn && !search->warned) {
		warn_missing(binary, failure);
		search->warned = true;
	}
	return failure ? failure->err : 0;
}

static int look_up_or_use_live(struct images *images, const struct binary *binary, bool warn,
			       const struct image **image)
{
	int err = look_up(images, binary, warn && !binary->live, image);

	if (err && binary->live)
		*image = &binary->live->image;
	return *image ? 0 : err;
}

int images_find(struct images *images, const struct binary *binary, const struct image **image)
{
	return look_up_or_use_live(images, binary, true, image);
}

int images_find_as_run(struct images *images, const struct binary *binary, bool warn,
		       const struct image **image)
{
	g_autoptr(GMutexLocker) locker = NULL;
	struct search *search;

	if (!binary->needs_live_code)
		return look_up(images, binary, warn, image);
	*image = binary->live ? &binary->live->image : NULL;
	if (*image)
		return 0;
	search = get_search(images, binary);
	locker = g_mutex_locker_new(&search->lock);
	if (warn && !search->warned)
		pr_warn("cannot find the recorded code of %s; copy the data directory's kernel/ beside the trace",
			binary->path);
	search->warned |= warn;
	return -ENOENT;
}

int images_find_quietly(struct images *images, const struct binary *binary,
			const struct image **image)
{
	return look_up_or_use_live(images, binary, false, image);
}

/* Describes the file to search for: one that has @section, and is of the given build. */
struct wanted {
	const char *section;
	struct build_id build_id;
	GElf_Word crc; /* from .gnu_debuglink; compared if there is no build ID */
};

static bool has_section(const struct elf_file *file, const char *section)
{
	GElf_Shdr header;

	return file && elf_file_section(file, section, &header);
}

static struct elf_file *open_wanted(const char *path, const struct wanted *wanted)
{
	struct elf_file *file = elf_file_open_path(path);

	if (has_section(file, wanted->section) &&
	    (wanted->build_id.size ?
		     !memcmp(file->build_id.bytes, wanted->build_id.bytes, BUILD_ID_SIZE) :
		     elf_file_crc(file) == wanted->crc))
		return file;
	elf_file_close(file);
	return NULL;
}

static char *real_directory(const struct elf_file *file)
{
	g_autofree char *real = realpath(file->path, NULL);
	g_autofree char *path = g_canonicalize_filename(real ?: file->path, NULL);

	return g_path_get_dirname(path);
}

/*
 * Appends the candidates for the debug file that the .gnu_debuglink section of @file names:
 * first where GDB would look, then in the --symdir trees. Also sets @wanted->crc.
 */
static void add_debuglink(struct images *images, const struct elf_file *file, struct wanted *wanted,
			  GPtrArray *paths)
{
	const char *name = dwelf_elf_gnu_debuglink(file->elf, &wanted->crc);
	g_autofree char *dir = real_directory(file);

	if (!name)
		return;
	g_ptr_array_add(paths, g_build_filename(dir, name, NULL));
	g_ptr_array_add(paths, g_build_filename(dir, ".debug", name, NULL));
	g_ptr_array_add(paths, g_build_filename(SYSTEM_DEBUG_DIR, dir, name, NULL));
	symdirs_by_name(images->dirs, name, paths);
}

/* Opens a separate debug file. @file is the binary itself, or NULL if that was not found. */
static struct elf_file *open_separate(struct images *images, const struct elf_file *file,
				      struct wanted *wanted)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *id = build_id_to_hex(&wanted->build_id), *remote = NULL;
	struct elf_file *found = NULL;

	if (*id) {
		symdirs_by_build_id(images->dirs, &wanted->build_id, paths);
		g_ptr_array_add(paths, g_strdup_printf(SYSTEM_DEBUG_DIR "/.build-id/%.2s/%s.debug",
						       id, id + 2));
	}
	if (file)
		add_debuglink(images, file, wanted, paths);
	for (guint i = 0; !found && i < paths->len; i++)
		found = open_wanted(paths->pdata[i], wanted);
	if (!found)
		remote = download(images, &wanted->build_id, REMOTE_DEBUG_INFO);
	return remote ? open_wanted(remote, wanted) : found;
}

/* Opens the file of @image again. Returns NULL if the file has changed since its code was read. */
static struct elf_file *reopen(const struct image *image)
{
	struct elf_file *file = elf_file_open_path(image->path);

	if (file && file->elf && (u64)file->stat.st_size == image->file_size &&
	    elf_file_mtime(file) == image->file_mtime &&
	    !memcmp(&file->build_id, &image->build_id, sizeof(file->build_id)))
		return file;
	elf_file_close(file);
	return NULL;
}

struct elf_file *images_open_code(struct images *images, const struct binary *binary)
{
	const struct image *image;

	return look_up(images, binary, false, &image) ? NULL : reopen(image);
}

struct elf_file *images_open(struct images *images, const struct binary *binary,
			     const char *section)
{
	struct wanted wanted = { .section = section, .build_id = binary->build_id };
	struct elf_file *file = NULL, *separate;
	const struct image *image;

	if (binary->is_dump)
		return NULL;
	if (!look_up(images, binary, false, &image)) {
		wanted.build_id = image->build_id;
		file = reopen(image);
	}
	if (has_section(file, section))
		return file;
	separate = open_separate(images, file, &wanted);
	elf_file_close(file);
	return separate;
}

struct elf_file *images_open_altlink(struct images *images, const struct elf_file *file,
				     const struct binary *link)
{
	struct wanted wanted = { .section = ".debug_str", .build_id = link->build_id };
	g_autofree char *dir = real_directory(file);
	g_autofree char *path = g_canonicalize_filename(link->path, dir);

	return open_wanted(path, &wanted) ?: open_separate(images, NULL, &wanted);
}

/* Adds "NAME.dwp" beside @path and in the --symdir trees, where @path is "NAME" or "NAME.debug". */
static void add_package_paths(struct images *images, const char *path, GPtrArray *paths)
{
	size_t length = strlen(path) - (g_str_has_suffix(path, ".debug") ? strlen(".debug") : 0);
	char *package = g_strdup_printf("%.*s.dwp", (int)length, path);

	g_ptr_array_add(paths, g_strconcat(path, ".dwp", NULL));
	g_ptr_array_add(paths, package);
	symdirs_by_name(images->dirs, package, paths);
}

GPtrArray *images_find_packages(struct images *images, const struct binary *binary,
				const struct elf_file *file)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	GPtrArray *packages = g_ptr_array_new_with_free_func(free);
	g_autofree char *real = realpath(file->path, NULL);
	const struct image *image;

	add_package_paths(images, file->path, paths);
	if (real)
		add_package_paths(images, real, paths);
	look_up(images, binary, false, &image);
	if (image)
		add_package_paths(images, image->path, paths);
	add_package_paths(images, binary->path, paths);
	for (guint i = 0; i < paths->len; i++) {
		g_autofree char *package = realpath(paths->pdata[i], NULL);

		if (package && g_file_test(package, G_FILE_TEST_IS_REGULAR) &&
		    !g_ptr_array_find_with_equal_func(packages, package, g_str_equal, NULL))
			g_ptr_array_add(packages, g_steal_pointer(&package));
	}
	return packages;
}
