// SPDX-License-Identifier: GPL-2.0
#include "symbols/functions.h"

#include "emulated.h"
#include "symbols/elf_file.h"

#include "support.h"

static char *built;

static struct functions *load(const char *dir, const char *name, const char *symdir)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);
	struct elf_file *file = elf_file_open_path(path);
	struct binary binary = { .path = path, .build_id = file->build_id };
	struct images *images = images_new();
	struct functions *functions;

	if (symdir)
		assert_int_equal(images_add_dir(images, symdir), 0);
	assert_int_equal(functions_load(images, &binary, &functions), 0);
	images_free(images);
	elf_file_close(file);
	return functions;
}

static const struct function *named(const struct functions *functions, const char *name)
{
	for (size_t i = 0; i < functions->len; i++)
		if (!strcmp(functions->entries[i].name, name))
			return &functions->entries[i];
	return NULL;
}

/* Every label of binutils' disassembly, stubs included, starts a function of that name. */
static void assert_like_objdump(const char *objdump, const char *dir)
{
	struct functions *functions = load(dir, "app", NULL);
	g_auto(GStrv) lines = g_strsplit(
		shell_ok(
			"%s -d %s/app | sed -n 's/^\\([0-9a-f]*\\) <\\([a-z_]*\\(@plt\\)*\\)>:$/\\1 \\2/p'",
			objdump, dir),
		"\n", -1);

	assert_true(g_strv_length(lines) > 15);
	for (char **line = lines; **line; line++) {
		char *name;
		u64 address = strtoull(*line, &name, 16);
		const struct function *function = functions_at(functions, address);

		assert_non_null(function);
		/* A label inside the C library's _start. */
		if (!strcmp(name, " __wrap_main"))
			continue;
		assert_string_equal(function->name, name + 1);
		assert_int_equal(function->address, address);
	}
	assert_true(named(functions, "collatz_steps@plt")->is_stub);
	assert_null(functions_at(functions, 0));
	assert_null(functions_at(functions, UINT64_MAX));
	functions_free(functions);
}

static void test_arm64(void **state)
{
	g_autofree char *guarded = sample_build(
		"app.c", "-fuse-ld=bfd -mbranch-protection=standard -Wl,-z,force-bti", "-no-pie");

	assert_like_objdump("aarch64-linux-gnu-objdump", built);
	assert_like_objdump("aarch64-linux-gnu-objdump", guarded);
}

static void test_x86_64(void **state)
{
	g_autofree char *plain = sample_build("app.c", "--target=x86_64-linux-gnu", "");
	g_autofree char *guarded = sample_build(
		"app.c", "--target=x86_64-linux-gnu -fcf-protection -Wl,-z,ibtplt", "");

	assert_like_objdump("x86_64-linux-gnu-objdump", plain);
	assert_like_objdump("x86_64-linux-gnu-objdump", guarded);
}

static void test_stripped(void **state)
{
	g_autofree char *dir = scratch_dir();
	struct functions *functions;

	shell_ok("llvm-strip-19 %s/libshapes.so -o %s/lib && llvm-strip-19 %s/app -o %s/app", built,
		 dir, built, dir);
	functions = load(dir, "lib", NULL);
	assert_true(functions->stripped);
	assert_non_null(named(functions, "collatz_steps"));
	functions_free(functions);

	functions = load(dir, "app", NULL);
	assert_null(named(functions, "classify"));
	functions_free(functions);

	functions = load(dir, "app", built);
	assert_false(functions->stripped);
	assert_non_null(named(functions, "classify"));
	functions_free(functions);
}

static void test_embedded_symbols(void **state)
{
	g_autofree char *dir = scratch_dir();
	struct functions *functions;

	shell_ok(
		"cd %s && aarch64-linux-gnu-objcopy --only-keep-debug %s/app mini && "
		"llvm-strip-19 --strip-debug mini && xz mini && llvm-strip-19 %s/app -o bare && "
		"llvm-objcopy-19 --add-section .gnu_debugdata=mini.xz bare app && head -c 200 mini.xz > cut && "
		"llvm-objcopy-19 --add-section .gnu_debugdata=cut bare damaged",
		dir, built, built);
	functions = load(dir, "app", NULL);
	assert_false(functions->stripped);
	assert_non_null(named(functions, "classify"));
	functions_free(functions);

	functions = load(dir, "damaged", NULL);
	assert_true(functions->stripped);
	assert_non_null(named(functions, "printf@plt"));
	functions_free(functions);
}

/* With no build ID, only the link's checksum ties the two files together. */
static void test_debuglink(void **state)
{
	g_autofree char *dir = sample_build("app.c", "-Wl,--build-id=none", "");
	struct functions *functions;

	shell_ok("cd %s && mkdir .debug && llvm-objcopy-19 --only-keep-debug app .debug/app.dbg && "
		 "llvm-objcopy-19 --strip-all-gnu --add-gnu-debuglink=.debug/app.dbg app",
		 dir);
	functions = load(dir, "app", NULL);
	assert_non_null(named(functions, "classify"));
	assert_non_null(named(functions, "printf@plt"));
	functions_free(functions);

	shell_ok("echo >> %s/.debug/app.dbg", dir);
	functions = load(dir, "app", NULL);
	assert_true(functions->stripped);
	functions_free(functions);
}

static void test_demangle(void **state)
{
	static const char *const cases[][2] = {
		{ "_ZNK8geometry5StripILj3EE4areaEv", "geometry::Strip<3u>::area() const" },
		{ "_Znwm@plt", "operator new(unsigned long)@plt" },
		{ "_Z1fv.cold", "f() [clone .cold]" },
		{ "i", "i" },
		{ "_Z", "_Z" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		g_autofree char *plain = demangle(cases[i][0]);

		assert_string_equal(plain, cases[i][1]);
	}
}

/* The counts that the source dictates, which also proves the profiles that other tests use. */
static void test_emulated_calls(void **state)
{
	struct profile *profile = emulated_profile(built);
	const struct binary_profile *app = profile_entry(profile, "app");
	const struct binary_profile *library = profile_entry(profile, "libshapes.so");
	struct functions *own = load(built, "app", NULL);
	struct functions *shared = load(built, "libshapes.so", NULL);
	u64 classified = 0, rare = 0;

	counts_for_each(call, &app->counts[COUNT_DIRECT])
		classified += call->to == named(own, "classify")->address ? call->count : 0;
	counts_for_each(call, &app->counts[COUNT_INDIRECT])
		rare += call->to == named(own, "rare_op")->address ? call->count : 0;
	assert_int_equal(classified, 1000);
	assert_int_equal(rare, 100);
	assert_int_equal(
		counts_get(&app->counts[COUNT_ENTRIES], 0, named(own, "callback")->address), 30);
	assert_int_equal(counts_get(&library->counts[COUNT_ENTRIES], 0,
				    named(shared, "collatz_steps")->address),
			 20);
	functions_free(shared);
	functions_free(own);
	profile_free(profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_arm64),
		cmocka_unit_test(test_x86_64),
		cmocka_unit_test(test_stripped),
		cmocka_unit_test(test_debuglink),
		cmocka_unit_test(test_embedded_symbols),
		cmocka_unit_test(test_demangle),
		cmocka_unit_test(test_emulated_calls),
	};

	built = sample_build("app.c", "-fuse-ld=lld", "");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
