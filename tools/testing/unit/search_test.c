// SPDX-License-Identifier: GPL-2.0
/* Tests finding the files of a binary that ran on a device, at a path that the host lacks. */
#include "symbols/search.h"

#include "emulated.h"
#include "files.h"
#include "symbols/elf_file.h"

#include "support.h"

#define DEVICE_PATH "/no/such/device/bin/app"

/* Holds "app"; "app.stripped" and "app.debug", split from it; and "other", a different build. */
static char *sample_dir;
static struct binary device_app = { .path = DEVICE_PATH };
static char *build_id_hex; /* the build ID of "app", in hexadecimal */

/* The state of each test: an empty directory, and a search that looks in that directory. */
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

/* Copies @file from the sample directory to @dir/@path, and keeps its modification time. */
static void install_sample(const char *dir, const char *file, const char *path)
{
	run_ok("install", "-D", "-p", path_in(sample_dir, file), argf("%s/%s", dir, path));
}

static void assert_code_from(struct images *images, const struct binary *binary, const char *suffix)
{
	const struct image *image;

	assert_int_equal(images_find(images, binary, &image), 0);
	assert_ends_with(image->path, suffix);
}

/* Checks which file supplies the line tables. @suffix is NULL if no file should be found. */
static void assert_lines_from(struct images *images, const char *suffix)
{
	struct elf_file *file = images_open(images, &device_app, ".debug_line");

	assert_ends_with(file ? file->path : "nowhere", suffix ?: "nowhere");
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

static void a_binary_is_found_at_any_depth_under_any_name(void **state)
{
	struct host *host = *state;

	install_sample(host->dir, "other", "app");
	install_sample(host->dir, "other", DEVICE_PATH);
	install_sample(host->dir, "app", "out/a b/c/renamed");
	/* The search must not hang or fail on any of these. */
	run_ok(in_dir(host->dir), "mkfifo", "pipe");
	run_ok(in_dir(host->dir), "ln", "-s", ".", "loop");
	run_ok(in_dir(host->dir), "ln", "-s", "..", "out/up");
	run_ok(in_dir(host->dir), "ln", "-s", "gone", "broken");
	write_text(host->dir, "empty", "");
	copy_file(host->dir, "app", "truncated");
	truncate_to(host->dir, "truncated", 100);

	assert_code_from(host->images, &device_app, "/out/a b/c/renamed");
	assert_lines_from(host->images, "/out/a b/c/renamed");
	assert_string_equal(messages(), "");
}

static void a_debug_file_is_found_through_a_build_id_link(void **state)
{
	struct host *host = *state;
	g_autofree char *elsewhere = scratch_dir();
	g_autofree char *link =
		g_strdup_printf(".build-id/%.2s/%s.debug", build_id_hex, build_id_hex + 2);

	install_sample(host->dir, "app.stripped", "bin/app");
	install_sample(elsewhere, "app.debug", "app.debug");
	make_dir(host->dir, argf(".build-id/%.2s", build_id_hex));
	run_ok(in_dir(host->dir), "ln", "-s", path_in(elsewhere, "app.debug"), link);
	assert_code_from(host->images, &device_app, "/bin/app");
	assert_lines_from(host->images, link);
	assert_string_equal(messages(), "");
}

/* A debug file keeps the binary's program headers, but not the code that they describe. */
static void a_debug_file_supplies_lines_but_not_code(void **state)
{
	struct host *host = *state;

	install_sample(host->dir, "app.debug", "app");
	assert_refused(host->images, &device_app, -ENOENT, "holds debug information and no code");
	assert_lines_from(host->images, "/app");
}

static void a_missing_binary_is_reported_once(void **state)
{
	struct host *host = *state;

	assert_refused(host->images, &device_app, -ENOENT, "cannot find " DEVICE_PATH);
	assert_contains(messages(), build_id_hex);
	messages_reset();
	assert_refused(host->images, &device_app, -ENOENT, "");
	assert_string_equal(messages(), "");
	assert_int_equal(images_add_dir(host->images, DEVICE_PATH), -ENOENT);
	assert_contains(messages(), "cannot search " DEVICE_PATH);
}

static void another_build_is_refused_unless_allowed(void **state)
{
	struct host *host = *state;
	struct images *lenient = images_new();

	install_sample(host->dir, "other", "bin/app");
	assert_refused(host->images, &device_app, -ESTALE, "/bin/app has build ID ");
	assert_contains(messages(), build_id_hex);
	assert_lines_from(host->images, NULL);

	assert_int_equal(images_add_dir(lenient, host->dir), 0);
	images_allow_mismatch(lenient);
	assert_code_from(lenient, &device_app, "/bin/app");
	assert_contains(messages(), "its counts may be wrong");
	images_free(lenient);
}

/* The image that was already read stays in use, and the new file's line tables are not used. */
static void a_file_replaced_after_the_search_is_not_used(void **state)
{
	struct host *host = *state;

	install_sample(host->dir, "app", "app");
	assert_code_from(host->images, &device_app, "/app");
	copy_file(host->dir, path_in(sample_dir, "other"), "app");
	assert_code_from(host->images, &device_app, "/app");
	assert_lines_from(host->images, NULL);
}

static void without_a_build_id_the_size_and_time_must_match(void **state)
{
	struct host *host = *state;
	g_autofree char *path = g_build_filename(sample_dir, "app", NULL);
	struct elf_file *file = elf_file_open_path(path);
	struct binary binary = { .path = DEVICE_PATH,
				 .size = file->stat.st_size,
				 .mtime = elf_file_mtime(file) };

	install_sample(host->dir, "app", "out/app");
	assert_code_from(host->images, &binary, "/out/app");
	binary.mtime++;
	assert_refused(host->images, &binary, -ESTALE,
		       "/out/app has a different modification time");
	binary.size++;
	assert_refused(host->images, &binary, -ESTALE, " bytes, but the binary that ran had ");
	elf_file_close(file);
}

static void a_truncated_binary_is_refused(void **state)
{
	struct host *host = *state;

	install_sample(host->dir, "app", "app");
	truncate_to(host->dir, "app", 2000);
	assert_refused(host->images, &device_app, -ENOENT, "/app is truncated or damaged");
}

/*
 * Lays out a debuginfod server's files in a directory, and points the client at that directory.
 * Returns the path of the client's cache, which the caller frees.
 */
static char *set_up_debuginfod(const char *executable, const char *debug_info)
{
	g_autofree char *root = scratch_dir(), *url = g_strconcat("file://", root, NULL);
	g_autofree char *dir = g_build_filename(root, "buildid", build_id_hex, NULL);
	char *cache = g_build_filename(root, "cache", NULL);

	install_sample(dir, executable, "executable");
	install_sample(dir, debug_info, "debuginfo");
	g_setenv("DEBUGINFOD_URLS", url, true);
	g_setenv("DEBUGINFOD_CACHE_PATH", cache, true);
	return cache;
}

static void debuginfod_is_used_only_on_request(void **state)
{
	struct host *host = *state;
	g_autofree char *cache = set_up_debuginfod("app.stripped", "app.debug");
	struct images *offline = images_new();

	assert_refused(offline, &device_app, -ENOENT, "cannot find");
	assert_lines_from(offline, NULL);
	assert_false(g_file_test(cache, G_FILE_TEST_EXISTS));
	images_free(offline);

	messages_reset();
	assert_int_equal(images_use_debuginfod(host->images), 0);
	assert_code_from(host->images, &device_app, "/executable");
	assert_lines_from(host->images, "/debuginfo");
	assert_string_equal(messages(), "");
}

static void debuginfod_needs_a_url_and_the_right_build_id(void **state)
{
	struct host *host = *state;

	g_free(set_up_debuginfod("other", "other"));
	assert_int_equal(images_use_debuginfod(host->images), 0);
	assert_refused(host->images, &device_app, -ESTALE, "/executable has build ID ");
	assert_lines_from(host->images, NULL);

	g_unsetenv("DEBUGINFOD_URLS");
	assert_int_equal(images_use_debuginfod(host->images), -EINVAL);
	assert_contains(messages(), "DEBUGINFOD_URLS");
}

static int build_samples(void **state)
{
	g_autofree char *other = scratch_dir();
	struct elf_file *file;

	sample_dir = sample_build("app.c", "", "");
	sample_build_app(other, sample_dir,
			 args(SAMPLE_CC, SAMPLE_FLAGS, "-O1", SAMPLE_SOURCES "/app.c"));
	copy_file(sample_dir, path_in(other, "app"), "other");
	run_ok(in_dir(sample_dir), "llvm-strip-19", "app", "-o", "app.stripped");
	run_ok(in_dir(sample_dir), "aarch64-linux-gnu-objcopy", "--only-keep-debug", "app",
	       "app.debug");

	file = elf_file_open_path(path_in(sample_dir, "app"));
	device_app.build_id = file->build_id;
	build_id_hex = build_id_to_hex(&device_app.build_id);
	elf_file_close(file);
	return 0;
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_binary_is_found_at_any_depth_under_any_name),
		TEST(a_debug_file_is_found_through_a_build_id_link),
		TEST(a_debug_file_supplies_lines_but_not_code),
		TEST(a_missing_binary_is_reported_once),
		TEST(another_build_is_refused_unless_allowed),
		TEST(a_file_replaced_after_the_search_is_not_used),
		TEST(without_a_build_id_the_size_and_time_must_match),
		TEST(a_truncated_binary_is_refused),
		TEST(debuginfod_is_used_only_on_request),
		TEST(debuginfod_needs_a_url_and_the_right_build_id),
	};

	return cmocka_run_group_tests(tests, build_samples, NULL);
}
