// SPDX-License-Identifier: GPL-2.0
/* Compares the llvm output with llvm-profgen's for the same counts, and has clang use it. */
#include "emulated.h"
#include "files.h"
#include "profiles.h"
#include "symbols/functions.h"
#include "text.h"

#include "support.h"

#define PROBES \
	"-fno-debug-info-for-profiling -fpseudo-probe-for-profiling -funique-internal-linkage-names"

struct variant {
	const char *source;
	const char *flags;
	const char *app_flags;
};

/* The sample program and its library, linked with lld, and their profile. */
static char *sample_dir;
static struct profile *sample_profile;

/* Exports @profile as llvm-profgen's input, and then as the helper's own LLVM profile. */
static void export_both_formats(struct profile *profile, const char *dir)
{
	assert_int_equal(export_to(profile, "llvm-unsymbolized", dir, NULL), 0);
	assert_int_equal(export_to(profile, "llvm", dir, NULL), 0);
}

/* Compares the two exports of the binary @name, through llvm-profgen. */
static void assert_like_profgen(const char *dir, const char *name)
{
	run_ok(in_dir(dir), script("compare-with-profgen"), name);
	/* The comparison must cover inlined code, whose lines are indented twice. */
	assert_string_not_equal(extract(read_file(dir, "profgen.sorted"), "^  [0-9]"), "");
}

static void variant_matches_profgen(void **state)
{
	const struct variant *variant = *state;
	g_autofree char *dir = sample_build(variant->source, variant->flags, variant->app_flags);
	struct profile *profile = emulated_profile(dir);

	export_both_formats(profile, dir);
	assert_string_equal(messages(), "");
	assert_like_profgen(dir, "app");
	assert_like_profgen(dir, "libshapes.so");
	profile_free(profile);
}

/* Builds @dir/app from an object file, and moves that file's split DWARF into app.dwp. */
static void build_with_package(const char *dir, const struct variant *variant)
{
	const char *object = path_in(dir, "app.o");
	bool is_c = g_str_has_suffix(variant->source, ".c");

	run_ok(SAMPLE_CC, words("-O2 -g -fdebug-info-for-profiling -gsplit-dwarf -fPIE -c"),
	       words(variant->flags), path_in(SAMPLE_SOURCES, variant->source), "-o", object);
	sample_build_app(dir, sample_dir,
			 args(is_c ? SAMPLE_CC : SAMPLE_CXX, SAMPLE_FLAGS, "-fuse-ld=lld-19",
			      object));
	run_ok(in_dir(dir), words("llvm-dwp-19 -e app -o app.dwp"));
	run_ok(in_dir(dir), words("rm -f app.dwo app.o"));
}

static void package_matches_profgen(void **state)
{
	g_autofree char *dir = scratch_dir();
	struct profile *profile;

	build_with_package(dir, *state);
	profile = emulated_profile(dir);
	export_both_formats(profile, dir);
	assert_string_equal(messages(), "");
	assert_like_profgen(dir, "app");

	move_file(dir, "llvm", "before");
	make_dir(dir, "packages");
	move_file(dir, "app.dwp", "packages/app.dwp");
	assert_int_not_equal(export_to(profile, "llvm", dir, NULL), 0);
	assert_contains(messages(), "the .dwp package");
	assert_int_equal(export_to(profile, "llvm", dir, dir), 0);
	run_ok(in_dir(dir), "diff", "-r", "before", "llvm");
	profile_free(profile);
}

/* The linker gives the lines of a discarded function the address 0, and this one reaches main(). */
static void a_discarded_function_changes_nothing(void **state)
{
	g_autoptr(GString) source = g_string_new("#include \"app.c\"\n");
	g_autofree char *dir = scratch_dir();

	g_string_append(source, "#ifdef UNUSED\nvoid unused(volatile int *p) {\n");
	for (int i = 0; i < 2000; i++)
		g_string_append_printf(source, "*p = %d;\n", i);
	write_text(dir, "large.c", g_string_append(source, "}\n#endif\n")->str);
	for (int i = 0; i < 2; i++) {
		struct profile *profile;

		sample_build_app(dir, sample_dir,
				 args(SAMPLE_CC, SAMPLE_FLAGS, "-I" SAMPLE_SOURCES,
				      words("-ffunction-sections -fuse-ld=bfd -Wl,--gc-sections"),
				      i ? "-DUNUSED" : "-UUNUSED", path_in(dir, "large.c")));
		profile = emulated_profile(dir);
		assert_int_equal(export_to(profile, "llvm", dir, NULL), 0);
		assert_string_equal(messages(), "");
		write_text(dir, argf("%d.prof", i),
			   replace_all(read_file(dir, "llvm/app.prof"), "^#.*", ""));
		profile_free(profile);
	}
	assert_contains(read_file(dir, "1.prof"), "common_op:900");
	assert_same_files(dir, "0.prof", "1.prof");
}

static void start_up_code_needs_no_line_tables(void **state)
{
	g_autofree char *dir = scratch_dir();
	struct profile *profile;

	write_text(dir, "short.c", "int main(int n) { for (; n < 3; n++) asm(\"\"); return 0; }\n");
	run_ok(in_dir(dir), SAMPLE_CC, SAMPLE_FLAGS, words("-w short.c -o app"));
	profile = emulated_profile(dir);
	assert_int_equal(export_to(profile, "llvm", dir, NULL), 0);
	assert_null(strstr(messages(), "no line tables"));
	profile_free(profile);
}

/* GCC's DWARF nests functions inside one another, and GCC splits off their cold parts. */
static void a_gcc_build_matches_profgen(void **state)
{
	g_autofree char *dir = sample_build_library("");
	struct profile *profile;

	sample_build_app(
		dir, dir,
		words("aarch64-linux-gnu-g++ -O2 -g -freorder-blocks-and-partition " SAMPLE_SOURCES
		      "/app.cc"));
	profile = emulated_profile(dir);
	export_both_formats(profile, dir);
	assert_like_profgen(dir, "app");
	profile_free(profile);
}

static void specialised_functions_match_profgen(void **state)
{
	g_autofree char *dir = scratch_dir();
	struct profile *profile;

	run_ok(SAMPLE_CC, SAMPLE_FLAGS, "-mllvm", "-force-specialization",
	       SAMPLE_SOURCES "/clones.c", "-o", path_in(dir, "app"));
	assert_contains(run_ok(in_dir(dir), "llvm-nm-19", "app"), "repeat.specialized.2");
	profile = emulated_profile(dir);
	export_both_formats(profile, dir);
	assert_like_profgen(dir, "app");
	profile_free(profile);
}

/* The expected counts follow from the loops in programs/app.c. */
static void call_counts_match_the_source(void **state)
{
	const char *text;

	assert_int_equal(export_to(sample_profile, "llvm", sample_dir, NULL), 0);
	text = argf("%s%s", read_file(sample_dir, "llvm/app.prof"),
		    read_file(sample_dir, "llvm/libshapes.so.prof"));
	/* A function's header is NAME:TOTAL:ENTRIES. */
	text = replace_all(text, "^([a-z_]*):[0-9]*:", "\\1 entered ");
	assert_contains(text, "\nclassify entered 1000\n");
	assert_contains(text, ": 1000 common_op:900 rare_op:100\n");
	assert_contains(text, "\ncallback entered 30\n");
	assert_contains(text, "\ncollatz_steps entered 20\n");
	assert_null(strstr(text, "never_called"));
}

/* Returns what llvm-profdata shows of a profile, with the names as in the source. */
static const char *show_profile(const char *dir, const char *arguments)
{
	const char *text = run_ok(in_dir(dir), words("llvm-profdata-19 show --sample"), arguments);

	return replace_all(text, "_ZL\\d+([a-z_]+)j\\.__uniq\\.\\d+", "\\1");
}

/*
 * classify() calls common_op() 107 times. main() does so 1,000 times, some by way of a tail call.
 * Both callees also have their sums, in case the compiler cannot inline them.
 */
static void each_context_has_its_own_counts(void **state)
{
	g_autofree char *dir = sample_build("app.c", PROBES, "");
	const char *inject = args(in_dir(dir), INJECT, words("--calls --output llvm -o out/"));
	const char *text;

	profile_save(emulated_profile(dir), dir, "flat");
	assert_contains(run(inject, "flat").err, "there are no calling contexts");
	profile_save(emulated_profile_with_contexts(dir), dir, "contexts");
	run_ok(inject, "contexts");
	text = show_profile(dir, "out/app.prof");
	assert_string_equal(sort_lines(extract(text, "callee: common_op: .*\n(\\d+), ")),
			    "1000\n107\n107\n");
	assert_string_equal(extract(text, "^Function: common_op: .*\n(\\d+), "), "1107\n");
}

static void other_kinds_of_build_get_their_kind_of_profile(void **state)
{
	static const char *const kinds[][2] = {
		{ "-mllvm -enable-fs-discriminator", "fs-discriminator" },
		{ PROBES, "probe" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		g_autofree char *dir = sample_build("app.c", kinds[i][0], "");
		struct profile *profile = emulated_profile(dir);

		assert_int_equal(export_to(profile, "llvm", dir, NULL), 0);
		assert_string_equal(messages(), "");
		assert_contains(show_profile(dir, args("--show-sec-info-only", "llvm/app.prof")),
				kinds[i][1]);
		assert_contains(show_profile(dir, "llvm/app.prof"),
				"calls: common_op:900 rare_op:100");

		g_setenv("LLVM_PROFGEN_PATH", "/missing", true);
		assert_int_not_equal(export_to(profile, "llvm", dir, NULL), 0);
		assert_contains(messages(), "/missing was not found; install LLVM 19 or later");
		write_text(dir, "old", "#!/bin/sh\necho Debian LLVM version 18.1.8\n");
		run_ok(in_dir(dir), words("chmod +x old"));
		g_setenv("LLVM_PROFGEN_PATH", path_in(dir, "old"), true);
		assert_int_not_equal(export_to(profile, "llvm", dir, NULL), 0);
		assert_contains(messages(), "needs llvm-profgen 19 or later");
		g_unsetenv("LLVM_PROFGEN_PATH");
		profile_free(profile);
	}
}

/* Compiles @source with @profile. Returns clang's remarks, followed by the LLVM IR. */
static const char *compile_with(const char *source, const char *profile)
{
	struct outcome outcome = run(SAMPLE_CC,
				     words("-O2 -g -fdebug-info-for-profiling -S -emit-llvm -o -"),
				     "-Rpass=pgo-icall-prom", "-Rpass-analysis=sample-profile",
				     argf("-fprofile-sample-use=%s/llvm/%s", sample_dir, profile),
				     path_in(SAMPLE_SOURCES, source));

	if (outcome.status)
		fail_msg("cannot compile %s:\n%s", source, outcome.err);
	return argf("%s%s", outcome.err, outcome.out);
}

static void clang_applies_the_profile(void **state)
{
	const char *text;

	assert_int_equal(export_to(sample_profile, "llvm", sample_dir, NULL), 0);
	text = compile_with("app.c", "app.prof");
	assert_contains(text, "Applied 1000 samples from profile");
	assert_contains(text, "!\"function_entry_count\", i64 31");
	assert_contains(text, "!\"branch_weights\"");
	assert_contains(text, "Promote indirect call to common_op with count 900 out of 1000");
	assert_contains(compile_with("shapes.c", "libshapes.so.prof"),
			"!\"function_entry_count\", i64 21");
}

/*
 * Returns a profile of @dir/@name with @count samples at the entry of each function, apart from PLT
 * stubs and the C runtime's functions.
 */
static struct profile *sampled_entries(const char *dir, const char *name, u64 count)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);
	struct binary binary = { .path = path };
	struct profile *profile = profile_new();
	struct counts *samples = &profile_get_binary(profile, &binary)->counts[COUNT_SAMPLES];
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

static void samples_match_profgen(void **state)
{
	g_autofree char *x86 = sample_build("app.c", "--target=x86_64-linux-gnu", "");
	struct profile *profile = sampled_entries(sample_dir, "app", 7);

	export_both_formats(profile, sample_dir);
	assert_like_profgen(sample_dir, "app");
	profile_free(profile);

	/* On x86, totals depend on instruction lengths, which only llvm-profgen decodes. */
	profile = sampled_entries(x86, "app", 7);
	export_both_formats(profile, x86);
	run_ok(in_dir(x86), script("compare-with-profgen"), "--ignore-totals", "app");
	assert_contains(read_file(x86, "profgen.sorted"), ": 7\n");
	profile_free(profile);
}

/* Every section of a kernel module starts at address 0, and the module's DWARF is not relocated. */
static void kernel_module_samples_get_the_right_lines(void **state)
{
	g_autofree char *dir = scratch_dir();
	struct profile *profile;
	const char *text;

	write_text(dir, "m.c",
		   "int n;\n"
		   "__attribute__((section(\".init.text\"))) int start(void) { return n++; }\n"
		   "int first(void)\n"
		   "{ return n; }\n"
		   "int second(void)\n"
		   "{\n"
		   "\n"
		   "return 2; }\n");
	run_ok(in_dir(dir), SAMPLE_CC, words("-O2 -g -c m.c -o m.ko"));
	profile = sampled_entries(dir, "m.ko", 5);
	assert_int_equal(export_to(profile, "llvm", dir, NULL), 0);
	text = read_file(dir, "llvm/m.ko.prof");
	assert_contains(text, "\nfirst:20:0\n 1: 5\n");
	assert_contains(text, "\nsecond:20:0\n 3: 5\n");
	assert_null(strstr(text, "start"));
	profile_free(profile);
}

/* Moves the debug information of the binary @name to a file under .build-id/. */
static void split_debug_file(const char *dir, const char *name)
{
	make_dir(dir, ".build-id/00");
	run_ok(in_dir(dir), "aarch64-linux-gnu-objcopy", "--only-keep-debug", name,
	       argf(".build-id/00/%s.debug", name));
	run_ok(in_dir(dir), "llvm-strip-19", name);
}

/* The program is deleted and the library is stripped, so only the debug files can be used. */
static void debug_files_suffice_without_the_binaries(void **state)
{
	g_autofree char *dir = sample_build("app.c", "-gz", "");
	struct profile *profile = emulated_profile(dir);

	assert_int_equal(export_to(profile, "llvm", dir, NULL), 0);
	move_file(dir, "llvm", "before");
	split_debug_file(dir, "app");
	split_debug_file(dir, "libshapes.so");
	remove_file(dir, "app");

	assert_int_not_equal(export_to(profile, "llvm", dir, NULL), 0);
	assert_contains(messages(),
			"app: an LLVM profile needs the binary that ran, and it was not");
	assert_contains(messages(), "libshapes.so has no debug information");
	assert_int_equal(export_to(profile, "llvm", dir, dir), 0);
	assert_string_equal(messages(), "");
	run_ok(in_dir(dir), "diff", "-r", "before", "llvm");
	profile_free(profile);
}

/* Distributions run dwz, which moves the DWARF that several files share to a supplementary file. */
static void a_supplementary_debug_file_is_required_and_found(void **state)
{
	g_autofree char *dir = sample_build_library("-gdwarf-4");
	struct profile *profile;

	sample_build_app(dir, dir, words("aarch64-linux-gnu-gcc -O2 -g " SAMPLE_SOURCES "/app.c"));
	profile = emulated_profile(dir);
	assert_int_equal(export_to(profile, "llvm", dir, NULL), 0);
	move_file(dir, "llvm", "before");
	copy_file(dir, "app", "twin");
	run_ok(in_dir(dir), words("dwz -m common -M /gone app twin"));
	export_to(profile, "llvm", dir, NULL);
	assert_contains(messages(), "app: cannot find its supplementary debug file /gone");
	assert_int_equal(export_to(profile, "llvm", dir, dir), 0);
	run_ok(in_dir(dir), "diff", "-r", "before", "llvm");
	profile_free(profile);
}

static void unterminated_debug_strings_are_reported(void **state)
{
	g_autofree char *dir = sample_build("app.c", "", "");
	struct profile *profile;

	run_ok(in_dir(dir), words("llvm-objcopy-19 --dump-section .debug_str=strings app"));
	append_text(dir, "strings", "x");
	run_ok(in_dir(dir), words("llvm-objcopy-19 --update-section .debug_str=strings app"));
	profile = emulated_profile(dir);
	export_to(profile, "llvm", dir, NULL);
	assert_contains(messages(), "app: the string table of its debug information is truncated");
	profile_free(profile);
}

static void unsuitable_builds_get_advice(void **state)
{
	static const struct {
		const char *flags;
		bool fails;
		const char *messages[2];
	} cases[] = {
		{ "-g0", true, { "app has no debug information" } },
		{ "-fno-debug-info-for-profiling", false, { "has no discriminators" } },
		{ "-fno-debug-info-for-profiling -gline-tables-only",
		  false,
		  { "first line is not", "has no line tables" } },
		{ "-g0 " PROBES, true, { "app has no debug information" } },
		{ "-gline-tables-only " PROBES,
		  false,
		  { "has not reached the profile; static functions need -g" } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		g_autofree char *dir = scratch_dir();
		struct profile *profile;

		/* The library is in another directory, so the profile holds only the program. */
		sample_build_app(dir, sample_dir,
				 args(SAMPLE_CC, SAMPLE_FLAGS, words(cases[i].flags),
				      SAMPLE_SOURCES "/app.c"));
		profile = emulated_profile(dir);
		assert_int_equal(g_hash_table_size(profile->binaries), 1);
		assert_int_equal(!!export_to(profile, "llvm", dir, NULL), cases[i].fails);
		assert_contains(messages(), cases[i].messages[0]);
		if (cases[i].messages[1])
			assert_contains(messages(), cases[i].messages[1]);
		profile_free(profile);
	}
}

static void debug_information_for_other_code_is_refused(void **state)
{
	g_autofree char *dir = scratch_dir();
	struct profile *profile;

	write_text(dir, "unused.c", "void unused(void) {}\n");
	run_ok(in_dir(dir), SAMPLE_CC, SAMPLE_FLAGS, "-c", "unused.c");
	sample_build_app(dir, sample_dir,
			 args(SAMPLE_CC, SAMPLE_FLAGS, "-g0", SAMPLE_SOURCES "/app.c",
			      path_in(dir, "unused.o")));
	profile = emulated_profile(dir);
	assert_int_not_equal(export_to(profile, "llvm", dir, NULL), 0);
	assert_contains(messages(), "covers none of the code that ran");
	profile_free(profile);
}

static void start_up_code_alone_does_not_blame_the_build(void **state)
{
	static const char *const flags[] = { "", PROBES };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		g_autofree char *dir = sample_build("app.c", flags[i], "");
		struct binary binary = { .path = (char *)path_in(dir, "app") };
		u64 start = extract_hex(run_ok("llvm-nm-19", binary.path), "^(\\w+) T _start$");
		struct profile *profile = profile_new();

		counts_add(&profile_get_binary(profile, &binary)->counts[COUNT_CUT], start,
			   start + 4, 1);
		assert_int_not_equal(export_to(profile, "llvm", dir, NULL), 0);
		assert_contains(messages(), "only PLT stubs, start-up code");
		profile_free(profile);
	}
}

/* A stored profile may hold what no decoder gives: the widest range and the largest count. */
static void extreme_ranges_and_counts_saturate(void **state)
{
	g_autofree char *dir = scratch_dir();
	struct profile *profile = profile_new();
	struct binary_profile *entry =
		profile_get_binary(profile, profile_entry(sample_profile, "app")->binary);

	counts_add(&entry->counts[COUNT_TAKEN], 0, 8, 1);
	assert_int_not_equal(export_to(profile, "llvm", dir, NULL), 0);
	assert_contains(messages(), "or code with no symbol");

	counts_add(&entry->counts[COUNT_TAKEN], 0, UINT64_MAX, UINT64_MAX);
	counts_add(&entry->counts[COUNT_CUT], 4, UINT64_MAX, UINT64_MAX);
	assert_int_equal(export_to(profile, "llvm", dir, NULL), 0);
	assert_contains(read_file(dir, "llvm/app.prof"), "\nmain:18446744073709551615:0\n");
	profile_free(profile);
}

#define VARIANT(source, flags, app_flags)                                       \
	{                                                                       \
		.name = "matches_profgen: " source " " flags " " app_flags,     \
		.test_func = variant_matches_profgen,                           \
		.initial_state = &(struct variant){ source, flags, app_flags }, \
	}
#define PACKAGE(source, flags)                                           \
	{                                                                \
		.name = "package_matches_profgen: " source " " flags,    \
		.test_func = package_matches_profgen,                    \
		.initial_state = &(struct variant){ source, flags, "" }, \
	}
#define IN_PARTS " -fsplit-machine-functions -mllvm -mfs-split-ehcode"
#define PAGES_4K " -Wl,-z,max-page-size=4096"
#define PAGES_64K " -Wl,-z,max-page-size=65536"

int main(void)
{
	/* The first six variants cover all pairs of language, DWARF, linker, PIE and page size. */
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
		VARIANT("app.c", "-gz=zstd -fuse-ld=lld-19", ""),
		VARIANT("app.c", "-gz=zstd -gsplit-dwarf -fuse-ld=lld-19", ""),
		VARIANT("app.c", "-gsplit-dwarf -gdwarf-4 -fuse-ld=lld-19", ""),
		VARIANT("app.cc", "-gsplit-dwarf -flto -fuse-ld=lld-19", ""),
		VARIANT("app.cc", "-fuse-ld=lld-19" IN_PARTS, ""),
		PACKAGE("app.c", "-gdwarf-4"),
		PACKAGE("app.cc", "-gdwarf-5 -fdebug-types-section" IN_PARTS),
		cmocka_unit_test(a_discarded_function_changes_nothing),
		cmocka_unit_test(start_up_code_needs_no_line_tables),
		cmocka_unit_test(a_gcc_build_matches_profgen),
		cmocka_unit_test(specialised_functions_match_profgen),
		cmocka_unit_test(call_counts_match_the_source),
		cmocka_unit_test(other_kinds_of_build_get_their_kind_of_profile),
		cmocka_unit_test(each_context_has_its_own_counts),
		cmocka_unit_test(clang_applies_the_profile),
		cmocka_unit_test(samples_match_profgen),
		cmocka_unit_test(kernel_module_samples_get_the_right_lines),
		cmocka_unit_test(debug_files_suffice_without_the_binaries),
		cmocka_unit_test(a_supplementary_debug_file_is_required_and_found),
		cmocka_unit_test(unterminated_debug_strings_are_reported),
		cmocka_unit_test(unsuitable_builds_get_advice),
		cmocka_unit_test(debug_information_for_other_code_is_refused),
		cmocka_unit_test(start_up_code_alone_does_not_blame_the_build),
		cmocka_unit_test(extreme_ranges_and_counts_saturate),
	};

	sample_dir = sample_build("app.c", "-fuse-ld=lld", "");
	sample_profile = emulated_profile(sample_dir);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
