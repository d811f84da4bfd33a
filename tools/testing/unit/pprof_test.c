// SPDX-License-Identifier: GPL-2.0
/* Has Go's pprof read the pprof output, and compares the symbolizer with llvm-symbolizer. */
#include "emulated.h"
#include "files.h"
#include "symbols/symbolizer.h"
#include "text.h"

#include "support.h"

#define PPROF words("go tool pprof -symbolize=none -nodefraction=0 -edgefraction=0")

/* The C sample program and its library, linked with lld, and their profile. */
static char *sample_dir;
static struct profile *sample_profile;

/* Runs scripts/pprof-top on files in @dir/pprof/. Each row is "FLAT CUMULATIVE NAME". */
static const char *top(const char *dir, const char *arguments)
{
	return run_ok(in_dir(path_in(dir, "pprof")), script("pprof-top"), words(arguments));
}

/* Like sample_build() for app.cc, which is slow to compile: only the link is repeated. */
static char *build_cxx_sample(const char *linker_flags)
{
	char *dir = sample_build_library(linker_flags);
	static const char *object;

	if (!object) {
		object = path_in(sample_dir, "app.cc.o");
		run_ok(SAMPLE_CXX, SAMPLE_FLAGS, "-c", SAMPLE_SOURCES "/app.cc", "-o", object);
	}
	sample_build_app(dir, dir, args(SAMPLE_CXX, SAMPLE_FLAGS, words(linker_flags), object));
	return dir;
}

static void assert_total(const char *text, u64 total)
{
	g_autofree char *expected = g_strdup_printf("100%% of %" PRIu64 " total", total);

	assert_contains(text, expected);
}

static void pprof_shows_the_instructions_of_each_function(void **state)
{
	u64 app = profile_entry(sample_profile, "app")->instructions;
	u64 library = profile_entry(sample_profile, "libshapes.so")->instructions;
	u64 address = symbol_address(sample_dir, "app", "common_op"), executed = 0;
	g_autofree char *expected = NULL;
	const char *text;

	assert_int_equal(export_to(sample_profile, "pprof", sample_dir, NULL), 0);
	assert_string_equal(messages(), "");
	assert_total(top(sample_dir, "app.pb.gz"), app);
	assert_total(top(sample_dir, "libshapes.so.pb.gz"), library);

	/* common_op()'s only branch is its return, so each call is one range. */
	counts_for_each(range, &profile_entry(sample_profile, "app")->counts[COUNT_TAKEN])
		if (range->from == address)
			executed += range->count * ((range->to - range->from) / 4 + 1);
	assert_true(executed > 2000);
	expected = g_strdup_printf("\n%" PRIu64 " %" PRIu64 " common_op\n", executed, executed);
	text = top(sample_dir, "app.pb.gz libshapes.so.pb.gz");
	assert_total(text, app + library);
	assert_contains(text, expected);
	assert_contains(text, "Type: instructions");
	assert_contains(text, " mix (inline)\n");
	assert_contains(text, " collatz_next (inline)\n");
	assert_contains(text, " collatz_steps@plt\n");
	assert_null(strstr(text, "never_called"));
}

static void pprof_shows_source_lines_and_inlining(void **state)
{
	const char *text;

	assert_int_equal(export_to(sample_profile, "pprof", sample_dir, NULL), 0);
	/* In a listing, only the source lines that ran start with a number. */
	text = run_ok(PPROF, "-list=common_op", path_in(sample_dir, "pprof/app.pb.gz"));
	assert_contains(extract(text, "^ *[1-9].*"), "return x * 7 + 1;");
	text = run_ok(PPROF, "-traces", path_in(sample_dir, "pprof/libshapes.so.pb.gz"));
	assert_contains(replace_all(text, "[ \n]+", " "), " collatz_next (inline) collatz_steps -");
}

static void samples_are_a_separate_sample_type(void **state)
{
	g_autofree char *dir = build_cxx_sample("");
	struct profile *profile = emulated_profile(dir);
	struct binary_profile *entry = profile_entry(profile, "app");
	u64 address = symbol_address(dir, "app", "_ZNK8geometry6Square4areaEv");
	const char *text;

	counts_add(&entry->counts[COUNT_SAMPLES], address, address, 42);
	assert_int_equal(export_to(profile, "pprof", dir, NULL), 0);
	assert_total(top(dir, "app.pb.gz"), entry->instructions);
	assert_contains(top(dir, "-sample_index=samples app.pb.gz"),
			"\n42 42 geometry::Square::area() const\n");

	for (int kind = 0; kind < COUNT_SAMPLES; kind++)
		counts_clear(&entry->counts[kind]);
	entry->instructions = 0;
	assert_int_equal(export_to(profile, "pprof", dir, NULL), 0);
	text = top(dir, "app.pb.gz");
	assert_contains(text, "Type: samples");
	assert_total(text, 42);
	profile_free(profile);
}

/* If a binary's file is missing, its counts are still exported, under the binary's name. */
static void counts_survive_a_missing_or_stripped_binary(void **state)
{
	g_autofree char *dir = sample_build("app.c", "", "");
	struct profile *profile = emulated_profile(dir);
	const char *text;

	remove_file(dir, "app");
	run_ok(in_dir(dir), "llvm-strip-19", "libshapes.so");
	assert_int_equal(export_to(profile, "pprof", dir, NULL), 0);
	assert_contains(messages(), "/app (build ID ");
	assert_contains(messages(), "libshapes.so has no debug information");
	text = top(dir, "app.pb.gz");
	assert_total(text, profile_entry(profile, "app")->instructions);
	assert_contains(text, " [app]\n");
	assert_contains(top(dir, "libshapes.so.pb.gz"), " collatz_steps\n");
	profile_free(profile);
}

static void append_frames(GString *text, const GArray *frames)
{
	for (guint i = 0; i < frames->len; i++) {
		const struct frame *frame = &g_array_index(frames, struct frame, i);
		g_autofree char *file = g_path_get_basename(frame->file);

		g_string_append_printf(text, "%s\n%s:%u\n", frame->function, file, frame->line);
	}
}

static void frames_match_llvm_symbolizer(void **state)
{
	g_autofree char *dir = build_cxx_sample("-fuse-ld=lld");
	g_autofree char *path = g_build_filename(dir, "app", NULL);
	g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
	g_autoptr(GString) addresses = g_string_new(NULL), actual = g_string_new(NULL);
	struct binary binary = { .path = path };
	struct images *images = images_new();
	struct symbolizer *symbolizer = symbolizer_new(images, &binary);
	const struct image *image;
	u64 end = 0, with_lines = 0;
	const char *reference;

	assert_int_equal(images_find(images, &binary, &image), 0);
	for (u64 at = image->text_address; image_segment_at(image, at); at += 4) {
		/* symbolize() returns how far its result is valid, so this checks that too. */
		if (at >= end)
			end = symbolize(symbolizer, at, frames);
		if (!frames->len || !g_array_index(frames, struct frame, 0).file)
			continue;
		g_string_append_printf(addresses, "%#" PRIx64 "\n", at);
		append_frames(actual, frames);
		with_lines++;
	}
	assert_true(with_lines > 1000);
	write_text(dir, "addresses", addresses->str);
	reference = run_ok(in_dir(dir), "llvm-symbolizer-19",
			   words("--no-debuginfod --no-demangle --basenames --obj=app"),
			   stdin_from("addresses"));
	/* Drop the empty line after each address, and the column numbers. */
	write_text(dir, "expected", replace_all(reference, "^\n|:[0-9]*$", ""));
	write_text(dir, "actual", actual->str);
	assert_same_files(dir, "expected", "actual");
	symbolizer_free(symbolizer);
	images_free(images);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pprof_shows_the_instructions_of_each_function),
		cmocka_unit_test(pprof_shows_source_lines_and_inlining),
		cmocka_unit_test(samples_are_a_separate_sample_type),
		cmocka_unit_test(counts_survive_a_missing_or_stripped_binary),
		cmocka_unit_test(frames_match_llvm_symbolizer),
	};

	sample_dir = sample_build("app.c", "-fuse-ld=lld", "");
	sample_profile = emulated_profile(sample_dir);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
