// SPDX-License-Identifier: GPL-2.0
/* The llvm output, against llvm-profgen's from the same counts, and in clang's hands. */
#include <elfutils/version.h>

#include "emulated.h"
#include "symbols/functions.h"

#include "support.h"

struct variant {
	const char *source;
	const char *flags;
	const char *app_flags;
};

static char *built;
static struct profile *ran;

/* @dir/llvm/@name.prof against what llvm-profgen makes of @dir/llvm-unsymbolized/. */
static void assert_like_profgen(const char *dir, const char *name)
{
	shell_ok("cd %s && name=%s && llvm-profgen-19 --binary=$name --use-offset=0 --format=text "
		 "--unsymbolized-profile=llvm-unsymbolized/$name.unsymbolized --output=peer && "
		 "llvm-profdata-19 merge --sample --text peer -o theirs && "
		 "llvm-profdata-19 merge --sample --text llvm/$name.prof -o ours && "
		 "grep -q '^  [0-9]' ours && diff -u theirs ours >&2",
		 dir, name);
}

static void test_variant(void **state)
{
	const struct variant *variant = *state;
	g_autofree char *dir = sample_build(variant->source, variant->flags, variant->app_flags);
	struct profile *profile = emulated_profile(dir);

	assert_int_equal(export_to(profile, "llvm-unsymbolized", dir, NULL), 0);
	assert_int_equal(export_to(profile, "llvm", dir, NULL), 0);
	assert_string_equal(messages(), "");
	assert_like_profgen(dir, "app");
	assert_like_profgen(dir, "libshapes.so");
	profile_free(profile);
}

/* GCC nests functions and splits off their cold parts. */
static void test_gcc(void **state)
{
	g_autofree char *dir = sample_build("app.c", "", "");
	struct profile *profile;

	shell_ok("aarch64-linux-gnu-g++ -O2 -g -freorder-blocks-and-partition " SAMPLE_SOURCES
		 "/app.cc -o %s/app -L%s -lshapes -Wl,-rpath,%s",
		 dir, dir, dir);
	profile = emulated_profile(dir);
	assert_int_equal(export_to(profile, "llvm-unsymbolized", dir, NULL), 0);
	assert_int_equal(export_to(profile, "llvm", dir, NULL), 0);
	assert_like_profgen(dir, "app");
	profile_free(profile);
}

static void test_clones(void **state)
{
	g_autofree char *dir = scratch_dir();
	struct profile *profile;

	shell_ok(SAMPLE_CC " " SAMPLE_FLAGS " -mllvm -force-specialization " SAMPLE_SOURCES
			   "/clones.c -o %s/app && "
			   "llvm-nm-19 %s/app | grep 'repeat.specialized.2'",
		 dir, dir);
	profile = emulated_profile(dir);
	assert_int_equal(export_to(profile, "llvm-unsymbolized", dir, NULL), 0);
	assert_int_equal(export_to(profile, "llvm", dir, NULL), 0);
	assert_like_profgen(dir, "app");
	profile_free(profile);
}

/* The numbers are those that the source dictates. */
static void test_calls(void **state)
{
	const char *text;

	assert_int_equal(export_to(ran, "llvm", built, NULL), 0);
	text = shell_ok("cat %s/llvm/*.prof | sed 's/^\\([a-z_]*\\):[0-9]*:/\\1 entered /'", built);
	assert_contains(text, "\nclassify entered 1000\n");
	assert_contains(text, ": 1000 common_op:900 rare_op:100\n");
	assert_contains(text, "\ncallback entered 30\n");
	assert_contains(text, "\ncollatz_steps entered 20\n");
	assert_null(strstr(text, "never_called"));
}

static const char *compile_with(const char *source, const char *profile)
{
	return shell_ok(SAMPLE_CC " -O2 -g -fdebug-info-for-profiling -S -emit-llvm -o - "
				  "-Rpass=pgo-icall-prom -Rpass-analysis=sample-profile "
				  "-fprofile-sample-use=%s/llvm/%s " SAMPLE_SOURCES "/%s 2>&1",
			built, profile, source);
}

static void test_clang_applies_it(void **state)
{
	const char *text;

	assert_int_equal(export_to(ran, "llvm", built, NULL), 0);
	text = compile_with("app.c", "app.prof");
	assert_contains(text, "Applied 1000 samples from profile");
	assert_contains(text, "!\"function_entry_count\", i64 31");
	assert_contains(text, "!\"branch_weights\"");
	assert_contains(text, "Promote indirect call to common_op with count 900 out of 1000");
	assert_contains(compile_with("shapes.c", "libshapes.so.prof"),
			"!\"function_entry_count\", i64 21");
}

/* A profile of the file at @dir/@name, with @count samples at each function's entry. */
static struct profile *sampled_entries(const char *dir, const char *name, u64 count)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);
	struct binary binary = { .path = path };
	struct profile *profile = profile_new();
	struct counts *samples = &profile_binary(profile, &binary)->counts[COUNT_SAMPLES];
	struct images *images = images_new();
	struct functions *functions;

	assert_int_equal(functions_load(images, &binary, &functions), 0);
	for (const struct function *f = functions->entries; f < functions->entries + functions->len;
	     f++)
		if (!f->is_stub && f->name[0] != '_' && !strstr(f->name, "clones") &&
		    !strstr(f->name, "dummy"))
			counts_add(samples, f->address, f->address, count);
	functions_free(functions);
	images_free(images);
	return profile;
}

static void test_samples(void **state)
{
	g_autofree char *x86 = sample_build("app.c", "--target=x86_64-linux-gnu", "");
	struct profile *profile = sampled_entries(built, "app", 7);

	assert_int_equal(export_to(profile, "llvm-unsymbolized", built, NULL), 0);
	assert_int_equal(export_to(profile, "llvm", built, NULL), 0);
	assert_like_profgen(built, "app");
	profile_free(profile);

	/* Totals depend on the lengths of instructions, which only llvm-profgen works out. */
	profile = sampled_entries(x86, "app", 7);
	assert_int_equal(export_to(profile, "llvm-unsymbolized", x86, NULL), 0);
	assert_int_equal(export_to(profile, "llvm", x86, NULL), 0);
	shell_ok("cd %s && llvm-profgen-19 --binary=app --use-offset=0 --format=text --output=peer "
		 "--unsymbolized-profile=llvm-unsymbolized/app.unsymbolized && "
		 "for f in peer llvm/app.prof; do "
		 "sed '/^#/d; s/\\([a-z]\\):[0-9]*/\\1:1/' $f > $f.flat && "
		 "llvm-profdata-19 merge --sample --text $f.flat -o $f.sorted || exit; done && "
		 "grep -q ': 7$' peer.sorted && diff -u peer.sorted llvm/app.prof.sorted >&2",
		 x86);
	profile_free(profile);
}

/* Every section of a module starts at address 0, and its DWARF awaits relocation. */
static void test_module(void **state)
{
	g_autofree char *dir = scratch_dir();
	struct profile *profile;
	const char *text;

	shell_ok(
		"cd %s && printf '%%s\\n' 'int n;' "
		"'__attribute__((section(\".init.text\"))) int start(void) { return n++; }' "
		"'int first(void)' '{ return n; }' 'int second(void)' '{' '' 'return 2; }' > m.c && " SAMPLE_CC
		" -O2 -g -c m.c -o m.ko",
		dir);
	profile = sampled_entries(dir, "m.ko", 5);
	assert_int_equal(export_to(profile, "llvm", dir, NULL), 0);
	text = shell_ok("cat %s/llvm/m.ko.prof", dir);
	assert_contains(text, "\nfirst:20:0\n 1: 5\n");
	assert_contains(text, "\nsecond:20:0\n 3: 5\n");
	assert_null(strstr(text, "start"));
	profile_free(profile);
}

/* The binaries are gone, and all that is left is a .build-id tree of debug files. */
static void test_debug_file_alone(void **state)
{
	g_autofree char *dir = sample_build("app.c", "-gz", "");
	struct profile *profile = emulated_profile(dir);

	assert_int_equal(export_to(profile, "llvm", dir, NULL), 0);
	shell_ok(
		"cd %s && mv llvm before && mkdir -p .build-id/00 && for f in app libshapes.so; do "
		"aarch64-linux-gnu-objcopy --only-keep-debug $f .build-id/00/$f.debug && "
		"llvm-strip-19 $f; done && rm app",
		dir);
	assert_int_not_equal(export_to(profile, "llvm", dir, NULL), 0);
	assert_contains(messages(),
			"app: an LLVM profile needs the binary that ran, and it was not");
	assert_contains(messages(), "libshapes.so has no debug information");
	assert_int_equal(export_to(profile, "llvm", dir, dir), 0);
	assert_string_equal(messages(), "");
	shell_ok("cd %s && diff -r before llvm >&2", dir);
	profile_free(profile);
}

/* Distributions move what their debug files have in common to one more file. */
static void test_supplementary_file(void **state)
{
	g_autofree char *dir = sample_build("app.c", "-gdwarf-4", "");
	struct profile *profile;

	shell_ok("aarch64-linux-gnu-gcc -O2 -g " SAMPLE_SOURCES "/app.c -o %s/app -L%s -lshapes "
		 "-Wl,-rpath,%s",
		 dir, dir, dir);
	profile = emulated_profile(dir);
	assert_int_equal(export_to(profile, "llvm", dir, NULL), 0);
	shell_ok("cd %s && mv llvm before && cp app twin && dwz -m common -M /gone app twin", dir);
	export_to(profile, "llvm", dir, NULL);
	assert_contains(messages(), "app: cannot find the rest of its debug information, /gone");
	assert_int_equal(export_to(profile, "llvm", dir, dir), 0);
	shell_ok("cd %s && diff -r before llvm >&2", dir);
	profile_free(profile);
}

static void test_unterminated_strings(void **state)
{
	g_autofree char *dir = sample_build("app.c", "", "");
	struct profile *profile;

	shell_ok("cd %s && llvm-objcopy-19 --dump-section .debug_str=strings app && "
		 "printf x >> strings && llvm-objcopy-19 --update-section .debug_str=strings app",
		 dir);
	profile = emulated_profile(dir);
	export_to(profile, "llvm", dir, NULL);
	assert_contains(messages(), "app: the strings of its debug information are cut short");
	profile_free(profile);
}

static void test_advice(void **state)
{
	static const struct {
		const char *flags;
		bool fails;
		const char *message;
	} cases[] = {
#if _ELFUTILS_PREREQ(0, 189)
		{ "-gz=zstd -fuse-ld=lld-19 -fno-debug-info-for-profiling", false,
		  "has no discriminators" },
#else
		{ "-gz=zstd -fuse-ld=lld-19", true,
		  "run llvm-objcopy --decompress-debug-sections" },
#endif
		{ "-g0", true, "app has no debug information" },
		{ "-fno-debug-info-for-profiling", false, "has no discriminators" },
		{ "-fno-debug-info-for-profiling -gline-tables-only", false, "first line is not" },
		{ "-fno-debug-info-for-profiling -gline-tables-only", false, "has no line tables" },
		{ "-mllvm -enable-fs-discriminator", true,
		  "discriminators: use --output llvm-unsym" },
		{ "-fno-debug-info-for-profiling -fpseudo-probe-for-profiling", true,
		  "pseudo probes: use --output llvm-unsym" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		g_autofree char *dir = sample_build("app.c", cases[i].flags, "");
		struct profile *profile = emulated_profile(dir);

		g_hash_table_remove(profile->binaries,
				    profile_entry(profile, "libshapes.so")->binary);
		assert_int_equal(!!export_to(profile, "llvm", dir, NULL), cases[i].fails);
		assert_contains(messages(), cases[i].message);
		profile_free(profile);
	}
}

/* Counts that no decoder would give: the widest range, and the largest count. */
static void test_extremes(void **state)
{
	g_autofree char *dir = scratch_dir();
	struct profile *profile = profile_new();
	struct binary_profile *entry = profile_binary(profile, profile_entry(ran, "app")->binary);

	counts_add(&entry->counts[COUNT_TAKEN], 0, 8, 1);
	assert_int_not_equal(export_to(profile, "llvm", dir, NULL), 0);
	assert_contains(messages(), "covers none of the code that ran");

	counts_add(&entry->counts[COUNT_TAKEN], 0, UINT64_MAX, UINT64_MAX);
	counts_add(&entry->counts[COUNT_CUT], 4, UINT64_MAX, UINT64_MAX);
	assert_int_equal(export_to(profile, "llvm", dir, NULL), 0);
	assert_contains(shell_ok("cat %s/llvm/app.prof", dir), "\nmain:18446744073709551615:0\n");
	profile_free(profile);
}

#define VARIANT(source, flags, app_flags)                                       \
	{                                                                       \
		.name = source " " flags " " app_flags,                         \
		.test_func = test_variant,                                      \
		.initial_state = &(struct variant){ source, flags, app_flags }, \
	}
#define PAGES_4K " -Wl,-z,max-page-size=4096"
#define PAGES_64K " -Wl,-z,max-page-size=65536"

int main(void)
{
	/* Any two of language, DWARF version, linker, PIE and alignment meet in every way. */
	const struct CMUnitTest tests[] = {
		VARIANT("app.c", "-gdwarf-5 -fuse-ld=lld" PAGES_4K, "-pie"),
		VARIANT("app.c", "-gdwarf-5 -fuse-ld=bfd" PAGES_64K, "-no-pie"),
		VARIANT("app.c", "-gdwarf-4 -fuse-ld=lld" PAGES_64K, "-no-pie"),
		VARIANT("app.c", "-gdwarf-4 -fuse-ld=bfd" PAGES_4K, "-no-pie"),
		VARIANT("app.cc", "-gdwarf-5 -fuse-ld=lld" PAGES_4K, "-no-pie"),
		VARIANT("app.cc", "-gdwarf-4 -fuse-ld=bfd" PAGES_64K, "-pie"),
		VARIANT("app.c", "-gline-tables-only -funique-internal-linkage-names", ""),
		VARIANT("app.c", "-gsplit-dwarf -fuse-ld=lld", ""),
		VARIANT("app.c", "-O3 -flto=thin -fuse-ld=lld-19", ""),
		cmocka_unit_test(test_gcc),
		cmocka_unit_test(test_clones),
		cmocka_unit_test(test_calls),
		cmocka_unit_test(test_clang_applies_it),
		cmocka_unit_test(test_samples),
		cmocka_unit_test(test_module),
		cmocka_unit_test(test_debug_file_alone),
		cmocka_unit_test(test_supplementary_file),
		cmocka_unit_test(test_unterminated_strings),
		cmocka_unit_test(test_advice),
		cmocka_unit_test(test_extremes),
	};

	built = sample_build("app.c", "-fuse-ld=lld", "");
	ran = emulated_profile(built);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
