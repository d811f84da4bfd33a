// SPDX-License-Identifier: GPL-2.0
/* Finding the files of a binary that ran on a device, at a path that does not exist here. */
#include "symbols/image.h"

#include "emulated.h"
#include "symbols/elf_file.h"

#include "support.h"

#define DEVICE_PATH "/no/such/device/bin/app"

/* Holds app, its halves app.stripped and app.debug, and other, which is another build. */
static char *built;
static struct binary device = { .path = DEVICE_PATH };
static char *id;

/* The state of each test. */
struct host {
	char *dir;
	struct images *images;
};

static int set_up(void **state)
{
	struct host *host = g_new(struct host, 1);

	*host = (struct host){ scratch_dir(), images_new() };
	*state = host;
	messages_reset();
	return images_add_dir(host->images, host->dir);
}

static int tear_down(void **state)
{
	struct host *host = *state;

	images_free(host->images);
	g_free(host->dir);
	g_free(host);
	return 0;
}

static void place(const char *dir, const char *file, const char *path)
{
	shell_ok("install -D -p %s/%s '%s/%s'", built, file, dir, path);
}

static void assert_ends_in(const char *path, const char *end)
{
	if (!g_str_has_suffix(path, end))
		fail_msg("%s does not end in %s", path, end);
}

static void assert_code_from(struct images *images, const struct binary *binary, const char *end)
{
	const struct image *image;

	assert_int_equal(images_find(images, binary, &image), 0);
	assert_ends_in(image->path, end);
}

/* @end is NULL if there should be none. */
static void assert_lines_from(struct images *images, const char *end)
{
	struct elf_file *file = images_open(images, &device, ".debug_line");

	assert_ends_in(file ? file->path : "nowhere", end ?: "nowhere");
	elf_file_close(file);
}

static void assert_refused(struct images *images, const struct binary *binary, int err,
			   const char *message)
{
	const struct image *image;

	assert_int_equal(images_find(images, binary, &image), err);
	assert_null(image);
	assert_contains(messages(), message);
}

static void test_any_depth_and_name(void **state)
{
	struct host *host = *state;

	place(host->dir, "other", "app");
	place(host->dir, "other", DEVICE_PATH);
	place(host->dir, "app", "out/a b/c/renamed");
	shell_ok("cd %s && mkfifo pipe && ln -s . loop && ln -s .. out/up && ln -s gone broken && "
		 "touch empty && head -c 100 app > cut",
		 host->dir);
	assert_code_from(host->images, &device, "/out/a b/c/renamed");
	assert_lines_from(host->images, "/out/a b/c/renamed");
	assert_string_equal(messages(), "");
}

static void test_build_id_tree(void **state)
{
	struct host *host = *state;
	g_autofree char *store = scratch_dir();
	g_autofree char *link = g_strdup_printf(".build-id/%.2s/%s.debug", id, id + 2);

	place(host->dir, "app.stripped", "bin/app");
	place(store, "app.debug", "app.debug");
	shell_ok("cd %s && mkdir -p .build-id/%.2s && ln -s %s/app.debug %s", host->dir, id, store,
		 link);
	assert_code_from(host->images, &device, "/bin/app");
	assert_lines_from(host->images, link);
	assert_string_equal(messages(), "");
}

/* Its program headers describe bytes that are not the code. */
static void test_debug_file_is_not_code(void **state)
{
	struct host *host = *state;

	place(host->dir, "app.debug", "app");
	assert_refused(host->images, &device, -ENOENT, "holds debug information and no code");
	assert_lines_from(host->images, "/app");
}

static void test_missing(void **state)
{
	struct host *host = *state;

	assert_refused(host->images, &device, -ENOENT, "cannot find " DEVICE_PATH);
	assert_contains(messages(), id);
	messages_reset();
	assert_refused(host->images, &device, -ENOENT, "");
	assert_string_equal(messages(), "");
	assert_int_equal(images_add_dir(host->images, DEVICE_PATH), -ENOENT);
	assert_contains(messages(), "cannot search " DEVICE_PATH);
}

static void test_another_build(void **state)
{
	struct host *host = *state;
	struct images *lenient = images_new();

	place(host->dir, "other", "bin/app");
	assert_refused(host->images, &device, -ESTALE, "/bin/app has build ID ");
	assert_contains(messages(), id);
	assert_lines_from(host->images, NULL);

	assert_int_equal(images_add_dir(lenient, host->dir), 0);
	images_allow_mismatch(lenient);
	assert_code_from(lenient, &device, "/bin/app");
	assert_contains(messages(), "its counts may be wrong");
	images_free(lenient);
}

/* The code in hand stays as it was, and the newcomer's lines are not taken for its own. */
static void test_replaced_meanwhile(void **state)
{
	struct host *host = *state;

	place(host->dir, "app", "app");
	assert_code_from(host->images, &device, "/app");
	shell_ok("cat %s/other > %s/app", built, host->dir);
	assert_code_from(host->images, &device, "/app");
	assert_lines_from(host->images, NULL);
}

static void test_no_build_id(void **state)
{
	struct host *host = *state;
	g_autofree char *path = g_build_filename(built, "app", NULL);
	struct elf_file *file = elf_file_open_path(path);
	struct binary binary = { .path = DEVICE_PATH,
				 .size = file->stat.st_size,
				 .mtime = elf_file_mtime(file) };

	place(host->dir, "app", "out/app");
	assert_code_from(host->images, &binary, "/out/app");
	binary.mtime++;
	assert_refused(host->images, &binary, -ESTALE, "/out/app was modified at another time");
	binary.size++;
	assert_refused(host->images, &binary, -ESTALE, " bytes, but the one that ran had ");
	elf_file_close(file);
}

static void test_cut_short(void **state)
{
	struct host *host = *state;

	shell_ok("head -c 2000 %s/app > %s/app", built, host->dir);
	assert_refused(host->images, &device, -ENOENT, "/app is cut short or damaged");
}

/* A server's layout, in files. Gives the client's cache. */
static char *serve(const char *executable, const char *debug_info)
{
	g_autofree char *root = scratch_dir(), *url = g_strconcat("file://", root, NULL);
	g_autofree char *dir = g_build_filename(root, "buildid", id, NULL);
	char *cache = g_build_filename(root, "cache", NULL);

	place(dir, executable, "executable");
	place(dir, debug_info, "debuginfo");
	g_setenv("DEBUGINFOD_URLS", url, true);
	g_setenv("DEBUGINFOD_CACHE_PATH", cache, true);
	return cache;
}

static void test_debuginfod(void **state)
{
	struct host *host = *state;
	g_autofree char *cache = serve("app.stripped", "app.debug");
	struct images *offline = images_new();

	assert_refused(offline, &device, -ENOENT, "cannot find");
	assert_lines_from(offline, NULL);
	assert_false(g_file_test(cache, G_FILE_TEST_EXISTS));
	images_free(offline);

	messages_reset();
	assert_int_equal(images_use_debuginfod(host->images), 0);
	assert_code_from(host->images, &device, "/executable");
	assert_lines_from(host->images, "/debuginfo");
	assert_string_equal(messages(), "");
}

static void test_debuginfod_is_checked(void **state)
{
	struct host *host = *state;

	g_free(serve("other", "other"));
	assert_int_equal(images_use_debuginfod(host->images), 0);
	assert_refused(host->images, &device, -ESTALE, "/executable has build ID ");
	assert_lines_from(host->images, NULL);

	g_unsetenv("DEBUGINFOD_URLS");
	assert_int_equal(images_use_debuginfod(host->images), -EINVAL);
	assert_contains(messages(), "DEBUGINFOD_URLS");
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_any_depth_and_name),
		TEST(test_build_id_tree),
		TEST(test_debug_file_is_not_code),
		TEST(test_missing),
		TEST(test_another_build),
		TEST(test_replaced_meanwhile),
		TEST(test_no_build_id),
		TEST(test_cut_short),
		TEST(test_debuginfod),
		TEST(test_debuginfod_is_checked),
	};
	g_autofree char *other = sample_build("app.c", "-O1", ""), *path = NULL;
	struct elf_file *file;

	built = sample_build("app.c", "", "");
	shell_ok("cd %s && cp %s/app other && llvm-strip-19 app -o app.stripped && "
		 "aarch64-linux-gnu-objcopy --only-keep-debug app app.debug",
		 built, other);
	path = g_build_filename(built, "app", NULL);
	file = elf_file_open_path(path);
	device.build_id = file->build_id;
	id = build_id_to_hex(&device.build_id);
	elf_file_close(file);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
