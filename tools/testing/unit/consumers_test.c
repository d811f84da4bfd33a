// SPDX-License-Identifier: GPL-2.0
/* Feeds the output of "inject", for a program and its library, to the tools that consume it. */
#include "emulated.h"
#include "files.h"
#include "profiles.h"
#include "text.h"

#include "support.h"

#define BOLT_BIN "/usr/lib/llvm-19/bin/"

static const char *const names[] = { "app", "libshapes.so" };
static struct profile *sample_profile;
static char *dir;

static int build_and_run_sample(void **state)
{
	dir = sample_build("app.c", "-fuse-ld=lld -Wl,--emit-relocs", "");
	profile_save(emulated_profile(dir), dir, "profile");
	sample_profile = profile_read_back(dir, "profile");
	return 0;
}

static int free_sample(void **state)
{
	profile_free(sample_profile);
	g_free(dir);
	return 0;
}

/* The expected counts follow from the loops in programs/app.c. */
static void llvm_profgen_reads_the_counts(void **state)
{
	const char *text = "";

	run_ok(in_dir(dir), INJECT, words("-i profile --output llvm-unsymbolized -o out/"));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		text = argf("%s%s", text,
			    run_ok(in_dir(dir), "llvm-profgen-19", argf("--binary=%s", names[i]),
				   argf("--unsymbolized-profile=out/%s.unsymbolized", names[i]),
				   "--use-offset=0", "--format=text", "--output=-"));
	/* A function's header is NAME:TOTAL:ENTRIES. */
	text = replace_all(text, "^([a-z_]*):[0-9]*:", "\\1 entered ");
	assert_contains(text, "\nclassify entered 1000\n");
	assert_contains(text, ": 1000 common_op:900 rare_op:100\n");
	assert_contains(text, "\ncallback entered 30\n");
	assert_contains(text, "collatz_steps entered 20\n");
	assert_null(strstr(text, "never_called"));
}

static void gcc_applies_the_profile(void **state)
{
	const char *gcc = args("aarch64-linux-gnu-gcc", "-O2", "-g", SAMPLE_SOURCES "/app.c");
	g_autofree char *built = scratch_dir();

	sample_build_app(built, dir, gcc);
	profile_save(emulated_profile(built), built, "profile");
	run_ok(in_dir(built), INJECT, words("-i profile --output gcov -o app.afdo"));
	run_ok(gcc, "-c", "-o", path_in(built, "app.o"), argf("-fauto-profile=%s/app.afdo", built),
	       argf("-fdump-ipa-afdo=%s/dump", built));
	/* Of the 1,000 calls of classify(), 395 take the default case, and 135 take case 0. */
	assert_contains(replace_all(read_file(built, "dump"), "<L\\d+> ", ""),
			"default: [39.50%], case 0: [13.50%]");
}

/* Returns the number that starts the first line of BOLT's statistics that contains @label. */
static u64 statistic(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	if (!at)
		fail_msg("no \"%s\" in:\n%s", label, text);
	while (at[-1] != '\n')
		at--;
	return strtoull(at, NULL, 10);
}

/*
 * Counts the ranges in the PLT. BOLT does not disassemble the PLT, and reports them as mismatches.
 */
static u64 count_ranges_in_plt(const char *name)
{
	const struct binary_profile *entry = profile_entry(sample_profile, name);
	const char *sections = run_ok(in_dir(dir), "llvm-objdump-19", "-h", name);
	u64 size = extract_hex(sections, " \\.plt +(\\w+)");
	u64 start = extract_hex(sections, " \\.plt +\\w+ +(\\w+)");
	u64 sum = 0;

	counts_for_each(range, &entry->counts[COUNT_TAKEN])
		sum += range->from - start < size ? range->count : 0;
	return sum;
}

static void bolt_reads_the_counts(void **state)
{
	const char *label = "mismatching disassembled function contents: ";
	const char *text;

	run_ok(in_dir(dir), INJECT, words("-i profile --output bolt -o out/"));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		u64 expected = count_ranges_in_plt(names[i]);

		text = run_ok(in_dir(dir), BOLT_BIN "perf2bolt", "--pa", "-p",
			      argf("out/%s.bolt", names[i]), "-o", argf("%s.fdata", names[i]),
			      names[i]);
		assert_contains(text, label);
		assert_int_equal(strtoull(strstr(text, label) + strlen(label), NULL, 10), expected);
	}
	text = run_ok(in_dir(dir), script("bolt-calls"), matches("*.fdata"));
	assert_contains(text, "classify 1000\n");
	assert_contains(text, "rare_op/1 100\n");
	assert_contains(text, "callback/1 30\n");
	assert_contains(text, "collatz_steps 20\n");
}

/*
 * The optimised binaries must print the same output. BOLT's statistics for the library, which is
 * rewritten last, must have the exact number of branches that were not taken.
 */
static void bolt_optimises_the_program_and_its_library(void **state)
{
	const struct binary_profile *library = profile_entry(sample_profile, "libshapes.so");
	u64 not_taken = counts_sum(&library->counts[COUNT_NOT_TAKEN]);
	const char *expected = run_ok(EMULATOR, path_in(dir, "app"));
	const char *text;

	run_ok(in_dir(dir), INJECT, words("-i profile --output bolt -o out/"));
	make_dir(dir, "bolted");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		text = run_ok(in_dir(dir), BOLT_BIN "llvm-bolt", names[i], "-o",
			      argf("bolted/%s", names[i]), "-pa", "-p",
			      argf("out/%s.bolt", names[i]), "-reorder-blocks=ext-tsp",
			      "-reorder-functions=cdsort", "-split-functions", "-dyno-stats");
	assert_true(not_taken > 20);
	assert_int_equal(statistic(text, ": non-taken conditional branches"), not_taken);
	assert_prints(expected, EMULATOR, "-E", argf("LD_LIBRARY_PATH=%s/bolted", dir),
		      path_in(dir, "bolted/app"));
}

/* With @base, classify()'s first range must start at @address, and have run 1000 times. */
static void assert_classify_starts_at(const char *base, u64 address)
{
	const char *text = run_ok(in_dir(dir), INJECT, words("-i profile --binary app$ -o -"),
				  "--address-base", base);
	const char *line = argf("\n%" PRIx64 "-", address);

	assert_contains(text, line);
	assert_starts_with(strchr(strstr(text, line), ':'), ":1000\n");
}

/* lld puts code at an address that is neither its file offset nor a multiple of the page size. */
static void autofdo_addresses_follow_the_address_base(void **state)
{
	const char *segments = run_ok(in_dir(dir), "llvm-readelf-19", "-l", "app");
	u64 code_offset = extract_hex(segments, "LOAD +(\\w+) .* R E ");
	u64 code_address = extract_hex(segments, "LOAD +\\w+ +(\\w+) .* R E ");
	u64 address = symbol_address(dir, "app", "classify");

	assert_classify_starts_at("file-offset", address - code_address + code_offset);
	assert_classify_starts_at("first-load", address);
}

static void an_autofdo_file_of_several_binaries_comes_with_advice(void **state)
{
	struct outcome outcome = run(in_dir(dir), INJECT, "-i", "profile", "-o", "-");

	assert_starts_with(outcome.out, "// Please split this file.");
	assert_contains(outcome.out, "/app\n\n");
	assert_ends_with(outcome.out, "/libshapes.so\n\n");
	assert_contains(outcome.err, "use -o DIR/");
}

/*
 * Returns the first of the ascending hexadecimal addresses in @branches that is at least @address.
 */
static u64 next_branch(char **branches, u64 address)
{
	for (; *branches; branches++)
		if (strtoull(*branches, NULL, 16) >= address)
			return strtoull(*branches, NULL, 16);
	fail_msg("no branch follows %" PRIx64, address);
}

/* Lists the addresses of the instructions in @name that produce an atom, from llvm-objdump. */
static char **list_branches(const char *name)
{
	const char *code = run_ok(in_dir(dir), "llvm-objdump-19", "-d", "--no-show-raw-insn", name);

	return split_lines(extract(
		code, "^ *(\\w+):[ \t]+(?:b|b\\.\\w+|bl|br|blr|ret|[ct]bn?z|isb)(?:\t| |$)"));
}

/* Lists the fields of @name's branch list, without spaces, as simpleperf's schema decodes them. */
static char **list_legacy_fields(const char *name)
{
	const char *list = path_in(dir, "list"), *text;

	run_ok(INJECT, "-i", path_in(dir, "profile"), "--binary", argf("%s$", name),
	       words("--output branch-list -o -"), stdout_to(list));
	text = run_ok("protoc", "-I" FIXTURES, "legacy.proto", "--decode=List", stdin_from(list));
	return split_lines(replace_all(text, " +", ""));
}

/* Expands atom runs by simpleperf's rules, into @ranges[0] (not taken) and @ranges[1] (taken). */
static void expand_legacy(const char *name, struct counts *ranges)
{
	g_auto(GStrv) branches = list_branches(name);
	g_auto(GStrv) lines = list_legacy_fields(name);
	bool taken = false;
	u64 address = 0;

	assert_string_equal(lines[0], "magic:\"simpleperf:EtmBranchList\"");
	for (char **line = lines; *line; line++) {
		u64 value = strtoull(strchr(*line, ':') ? strchr(*line, ':') + 1 : "", NULL, 10);

		if (g_str_has_prefix(*line, "addr:"))
			address = value;
		if (g_str_has_prefix(*line, "bits:"))
			taken = !strcmp(*line, "bits:\"\\001\"");
		if (g_str_has_prefix(*line, "size:"))
			assert_int_equal(value, 1);
		if (!g_str_has_prefix(*line, "count:"))
			continue;
		/* In simpleperf, a repeated entry would replace the earlier entry. */
		assert_int_equal(
			counts_get(&ranges[taken], address, next_branch(branches, address)), 0);
		counts_add(&ranges[taken], address, next_branch(branches, address), value);
	}
}

static void atom_runs_for_simpleperf_expand_to_the_same_ranges(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct binary_profile *entry = profile_entry(sample_profile, names[i]);
		struct counts ranges[2] = {};

		expand_legacy(names[i], ranges);
		assert_true(ranges[false].len && ranges[true].len);
		assert_same_counts(&ranges[false], &entry->counts[COUNT_NOT_TAKEN]);
		assert_same_counts(&ranges[true], &entry->counts[COUNT_TAKEN]);
		counts_clear(&ranges[false]);
		counts_clear(&ranges[true]);
	}
}

static void a_list_of_only_atom_runs_gives_the_same_autofdo_text(void **state)
{
	const char *inject = args(in_dir(dir), INJECT, "--compat", "simpleperf");

	run_ok(inject, words("-i profile --output branch-list -o bare"));
	run_ok(inject, words("-i profile -o direct"));
	assert_prints(read_file(dir, "direct"), inject, words("-i bare -o -"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(llvm_profgen_reads_the_counts),
		cmocka_unit_test(gcc_applies_the_profile),
		cmocka_unit_test(bolt_reads_the_counts),
		cmocka_unit_test(bolt_optimises_the_program_and_its_library),
		cmocka_unit_test(autofdo_addresses_follow_the_address_base),
		cmocka_unit_test(an_autofdo_file_of_several_binaries_comes_with_advice),
		cmocka_unit_test(atom_runs_for_simpleperf_expand_to_the_same_ranges),
		cmocka_unit_test(a_list_of_only_atom_runs_gives_the_same_autofdo_text),
	};

	return cmocka_run_group_tests(tests, build_and_run_sample, free_sample);
}
