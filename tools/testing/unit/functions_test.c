// SPDX-License-Identifier: GPL-2.0
/* Tests reading a binary's functions from its symbol tables, its PLT and its debug files. */
#include "symbols/functions.h"

#include "emulated.h"
#include "files.h"
#include "symbols/elf_file.h"
#include "text.h"

#include "support.h"

/* Holds the sample program and its library, linked with lld. */
static char *sample_dir;

static struct functions *load_functions(const char *dir, const char *name, const char *symdir)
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

static const struct function *find_function(const struct functions *functions, const char *name)
{
	for (size_t i = 0; i < functions->len; i++)
		if (!strcmp(functions->entries[i].name, name))
			return &functions->entries[i];
	return NULL;
}

/* Each label in @objdump's disassembly, PLT stubs included, must start a function of that name. */
static void assert_like_objdump(const char *objdump, const char *dir)
{
	const char *code = run_ok(in_dir(dir), objdump, "-d", "app");
	g_auto(GStrv) labels = split_lines(extract(code, "^[0-9a-f]+ <[a-z_]*(?:@plt)*>:$"));
	struct functions *functions = load_functions(dir, "app", NULL);

	assert_true(g_strv_length(labels) > 15);
	for (char **label = labels; *label; label++) {
		g_auto(GStrv) fields = g_strsplit_set(*label, "<>", -1);
		u64 address = strtoull(fields[0], NULL, 16);
		const struct function *function = functions_at(functions, address);

		assert_non_null(function);
		/* This label is not a function: it is inside the C library's _start. */
		if (!strcmp(fields[1], "__wrap_main"))
			continue;
		assert_string_equal(function->name, fields[1]);
		assert_int_equal(function->address, address);
	}
	assert_true(find_function(functions, "collatz_steps@plt")->is_stub);
	assert_null(functions_at(functions, 0));
	assert_null(functions_at(functions, UINT64_MAX));
	functions_free(functions);
}

static void arm64_functions_match_objdump(void **state)
{
	g_autofree char *with_cfi = sample_build(
		"app.c", "-fuse-ld=bfd -mbranch-protection=standard -Wl,-z,force-bti", "-no-pie");

	assert_like_objdump("aarch64-linux-gnu-objdump", sample_dir);
	assert_like_objdump("aarch64-linux-gnu-objdump", with_cfi);
}

static void x86_64_functions_match_objdump(void **state)
{
	g_autofree char *plain = sample_build("app.c", "--target=x86_64-linux-gnu", "");
	g_autofree char *with_cfi = sample_build(
		"app.c", "--target=x86_64-linux-gnu -fcf-protection -Wl,-z,ibtplt", "");

	assert_like_objdump("x86_64-linux-gnu-objdump", plain);
	assert_like_objdump("x86_64-linux-gnu-objdump", with_cfi);
}

static void a_stripped_binary_uses_dynamic_symbols_or_a_symdir(void **state)
{
	g_autofree char *dir = scratch_dir();
	struct functions *functions;

	run_ok(in_dir(dir), "llvm-strip-19", path_in(sample_dir, "libshapes.so"), "-o", "lib");
	run_ok(in_dir(dir), "llvm-strip-19", path_in(sample_dir, "app"), "-o", "app");
	functions = load_functions(dir, "lib", NULL);
	assert_true(functions->stripped);
	assert_non_null(find_function(functions, "collatz_steps"));
	functions_free(functions);

	functions = load_functions(dir, "app", NULL);
	assert_null(find_function(functions, "classify"));
	functions_free(functions);

	functions = load_functions(dir, "app", sample_dir);
	assert_false(functions->stripped);
	assert_non_null(find_function(functions, "classify"));
	functions_free(functions);
}

static void gnu_debugdata_is_read_unless_damaged(void **state)
{
	g_autofree char *dir = scratch_dir();
	struct functions *functions;

	run_ok(in_dir(dir), "aarch64-linux-gnu-objcopy", "--only-keep-debug",
	       path_in(sample_dir, "app"), "mini");
	run_ok(in_dir(dir), "llvm-strip-19", "--strip-debug", "mini");
	run_ok(in_dir(dir), "xz", "mini");
	run_ok(in_dir(dir), "llvm-strip-19", path_in(sample_dir, "app"), "-o", "bare");
	run_ok(in_dir(dir), words("llvm-objcopy-19 --add-section .gnu_debugdata=mini.xz bare app"));
	truncate_to(dir, "mini.xz", 200);
	run_ok(in_dir(dir),
	       words("llvm-objcopy-19 --add-section .gnu_debugdata=mini.xz bare damaged"));

	functions = load_functions(dir, "app", NULL);
	assert_false(functions->stripped);
	assert_non_null(find_function(functions, "classify"));
	functions_free(functions);

	functions = load_functions(dir, "damaged", NULL);
	assert_true(functions->stripped);
	assert_non_null(find_function(functions, "printf@plt"));
	functions_free(functions);
}

/* With no build ID, only the checksum in .gnu_debuglink ties the debug file to the binary. */
static void gnu_debuglink_is_followed_if_its_checksum_matches(void **state)
{
	g_autofree char *dir = sample_build("app.c", "-Wl,--build-id=none", "");
	struct functions *functions;

	make_dir(dir, ".debug");
	run_ok(in_dir(dir), words("llvm-objcopy-19 --only-keep-debug app .debug/app.dbg"));
	run_ok(in_dir(dir),
	       words("llvm-objcopy-19 --strip-all-gnu --add-gnu-debuglink=.debug/app.dbg app"));
	functions = load_functions(dir, "app", NULL);
	assert_non_null(find_function(functions, "classify"));
	assert_non_null(find_function(functions, "printf@plt"));
	functions_free(functions);

	append_text(dir, ".debug/app.dbg", "\n");
	functions = load_functions(dir, "app", NULL);
	assert_true(functions->stripped);
	functions_free(functions);
}

static void cxx_names_are_demangled(void **state)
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

/*
 * The expected counts follow from programs/app.c. This test also validates emulated_profile(), on
 * which other tests rely.
 */
static void the_emulated_profile_has_the_expected_calls(void **state)
{
	struct profile *profile = emulated_profile(sample_dir);
	const struct binary_profile *app = profile_entry(profile, "app");
	const struct binary_profile *library = profile_entry(profile, "libshapes.so");
	struct functions *own = load_functions(sample_dir, "app", NULL);
	struct functions *shared = load_functions(sample_dir, "libshapes.so", NULL);
	u64 classified = 0, rare = 0;

	counts_for_each(call, &app->counts[COUNT_DIRECT])
		classified += call->to == find_function(own, "classify")->address ? call->count : 0;
	counts_for_each(call, &app->counts[COUNT_INDIRECT])
		rare += call->to == find_function(own, "rare_op")->address ? call->count : 0;
	assert_int_equal(classified, 1000);
	assert_int_equal(rare, 100);
	assert_int_equal(counts_get(&app->counts[COUNT_ENTRIES], 0,
				    find_function(own, "callback")->address),
			 30);
	assert_int_equal(counts_get(&library->counts[COUNT_ENTRIES], 0,
				    find_function(shared, "collatz_steps")->address),
			 20);
	functions_free(shared);
	functions_free(own);
	profile_free(profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arm64_functions_match_objdump),
		cmocka_unit_test(x86_64_functions_match_objdump),
		cmocka_unit_test(a_stripped_binary_uses_dynamic_symbols_or_a_symdir),
		cmocka_unit_test(gnu_debuglink_is_followed_if_its_checksum_matches),
		cmocka_unit_test(gnu_debugdata_is_read_unless_damaged),
		cmocka_unit_test(cxx_names_are_demangled),
		cmocka_unit_test(the_emulated_profile_has_the_expected_calls),
	};

	sample_dir = sample_build("app.c", "-fuse-ld=lld", "");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
