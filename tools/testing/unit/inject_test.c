// SPDX-License-Identifier: GPL-2.0
/* Tests the command line of "inject". */
#include "commands.h"
#include "files.h"
#include "profiles.h"
#include "scenario.h"

#include "support.h"

/* The scenario's counts as TO_TEXT prints them: the ranges, and then the branches. */
#define SPIN_ONLY "1\n410000-410008:200\n1\n410008->410000:200\n"
#define BOTH_LOOPS \
	"2\n410000-410008:200\n41000c-410010:50\n2\n410008->410000:200\n410010->41000c:50\n"
#define TO_TEXT words("--output llvm-unsymbolized -o -")

/* A placeholder for "inject" with the space-separated @options, run in @dir. */
static const char *inject(const char *dir, const char *options)
{
	return args(in_dir(dir), INJECT, words(options));
}

static void default_files_and_format_match_simpleperf(void **state)
{
	g_autofree char *dir = scenario_make(FLAW_NONE);
	const char *expected =
		argf("2\n10000-10008:200\n1000c-10010:50\n0\n2\n10008->10000:200\n10010->1000c:50\n"
		     "// build_id: 0x0102030400000000000000000000000000000000\n// %s/loops\n\n",
		     dir);

	move_file(dir, "trace", "perf.data");
	assert_exits(0, "Wrote perf_inject.data", in_dir(dir), INJECT);
	assert_string_equal(read_file(dir, "perf_inject.data"), expected);
}

static void filters_select_binaries_and_processes(void **state)
{
	g_autofree char *dir = scenario_make(FLAW_NONE);

	assert_prints(BOTH_LOOPS, inject(dir, "-i trace --binary x|lo+ps$ --exclude-perf -j 2"),
		      TO_TEXT);
	assert_prints(SPIN_ONLY,
		      inject(dir, "-i trace --exclude-process-name ^b --exclude-process-name z"),
		      TO_TEXT);
	run_ok(inject(dir, "-i trace --output branch-list -o stored"));
	assert_prints(BOTH_LOOPS, inject(dir, "-i stored --binary loops"), TO_TEXT);
	assert_exits(1, "left out everything", inject(dir, "-i stored --binary ^loops"), TO_TEXT);
}

static void every_way_to_list_inputs_gives_the_same_sum(void **state)
{
	/* Each of these reads the trace twice. */
	const char *const inputs[] = {
		args("-i", "trace,trace"),
		args("-i", "trace", "-i", "trace"),
		args("trace", "trace"),
		args("-i", "@plain"),
		args("-i", "@windows"),
		args("-i", "a b,c", "-i", "trace"),
		args("--weighted-input", "2,trace"),
	};
	g_autofree char *dir = scenario_make(FLAW_NONE);

	copy_file(dir, "trace", "a b,c");
	write_text(dir, "plain", "trace\ttrace");
	write_text(dir, "none", "");
	write_text(dir, "windows", "\xef\xbb\xbftrace\r\n\r\na b,c \r\n");
	run_ok(in_dir(dir), "iconv", "-t", "UTF-16", "plain", stdout_to("wide"));

	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++)
		assert_contains(run_ok(in_dir(dir), INJECT, inputs[i], TO_TEXT),
				"\n410000-410008:400\n");
	assert_exits(0, "counts twice", inject(dir, "-i @plain"), TO_TEXT);
	assert_exits(1, "wide: not a list of inputs", inject(dir, "-i @wide"));
	assert_exits(1, "none: lists no input", inject(dir, "-i @none"));
	assert_exits(1, "absent", inject(dir, "-i @absent"));
}

static void a_rebuilt_binary_needs_a_symdir_or_an_override(void **state)
{
	g_autofree char *dir = scenario_make(FLAW_NONE);

	make_dir(dir, "symbols/deep");
	move_file(dir, "loops", "symbols/deep/renamed");
	scenario_rebuild(dir);
	assert_prints(BOTH_LOOPS, inject(dir, "-i trace --symdir symbols"), TO_TEXT);
	assert_contains(run_ok(inject(dir, "-i trace --allow-mismatched-build-id -o -")),
			"10010->1000c:50\n// build_id: 0xdeadbeef0");
}

/* Atom runs become ranges if the binary is found. Otherwise a branch list keeps them unchanged. */
static void an_android_report_is_expanded_or_passed_on(void **state)
{
	g_autofree char *dir = scenario_make(FLAW_NONE);

	write_android_list(
		dir, "1.data",
		"file { path: '/system/bin/loops' build_id: '0102030400000000000000000000000000000000'"
		"start { addr: 0x410000 entry { bits: '\\037' size: 5 count: 40 } }"
		"start { addr: 0x41000c entry { bits: '\\003' size: 2 count: 25 } } }");
	write_text(dir, "config.json", "{}\n");
	run_ok(in_dir(dir), "zip", "-q", "report.zip", "config.json", "1.data");

	assert_prints(BOTH_LOOPS, inject(dir, "-i report.zip --symdir ."), TO_TEXT);
	assert_exits(1, "cannot be decoded without its binaries", inject(dir, "-i report.zip"));
	run_ok(inject(dir, "-i report.zip --output branch-list -z -o framed"));
	assert_starts_with(read_file(dir, "framed"), "simpleperf:EtmBranchList");
	assert_prints(BOTH_LOOPS, inject(dir, "-i framed --symdir ."), TO_TEXT);
	assert_contains(run_ok(inject(dir, "--dump framed")),
			"  atoms address=0x410000 count=40 taken=EEEEE\n");
}

/* The command must fail with both @cause and @detail, and must not touch its output file. */
static void assert_no_output(const char *dir, const char *options, const char *cause,
			     const char *detail)
{
	struct outcome outcome;

	write_text(dir, "out", "kept\n");
	outcome = run(inject(dir, "-i trace -o out"), words(options));
	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, cause);
	assert_contains(outcome.err, detail);
	assert_string_equal(read_file(dir, "out"), "kept\n");
}

static void an_incomplete_capture_fails_with_the_cause(void **state)
{
	static const char *const cases[][2] = {
		[FLAW_NO_TRACE] = { "no trace was captured",
				    "captured 0 bytes, decoded 0 branches" },
		[FLAW_NO_THREADS] = { "none of the traced threads is known",
				      "decoded 200 branches, mapped 0" },
		[FLAW_NO_MAPS] = { "no mapping contains",
				   "captured 258 bytes, decoded 200 branches, mapped 0" },
		[FLAW_NAMELESS] = { "the module's filter rejected",
				    "decoded 200 branches, mapped 0" },
	};

	for (enum flaw flaw = FLAW_NO_TRACE; flaw < ARRAY_SIZE(cases); flaw++) {
		g_autofree char *dir = scenario_make(flaw);

		assert_no_output(dir, "", cases[flaw][0], cases[flaw][1]);
	}
}

static void an_empty_conversion_fails_with_the_cause(void **state)
{
	g_autofree char *dir = scenario_make(FLAW_NONE);

	assert_no_output(dir, "--binary nothing",
			 "--binary and the --exclude options left out everything",
			 "and kept 0 after filtering");
	assert_no_output(dir, "--output llvm", "debug information", "loops");
	scenario_rebuild(dir);
	assert_no_output(dir, "", "not the builds that ran", "deadbeef");
	remove_file(dir, "loops");
	assert_no_output(dir, "", "the binaries were not found", "loops (build ID 01020304)");
	assert_no_output(dir, "--binary loops", "the binaries were not found", "loops (build ID");
}

static void inputs_are_not_overwritten(void **state)
{
	g_autofree char *dir = scenario_make(FLAW_NONE);
	const char *add_to_sum = inject(dir, "-i sum,trace --output branch-list -o sum");
	const char *refusal = "would be overwritten";

	assert_exits(1, refusal, inject(dir, "-i trace -o ./trace"));
	assert_exits(1, refusal, inject(dir, "-i trace --output text -o trace"));
	assert_exits(1, refusal, inject(dir, "-i trace --output branch-list -o trace"));

	/* A profile may be replaced by a sum that includes the profile, unless it is damaged. */
	run_ok(inject(dir, "-i trace --output branch-list -o sum"));
	run_ok(add_to_sum);
	assert_contains(run_ok(inject(dir, "-i sum"), TO_TEXT), "410008:400\n");
	truncate_by(dir, "sum", 1);
	assert_exits(1, refusal, add_to_sum);
}

static void write_errors_are_reported(void **state)
{
	g_autofree char *dir = scenario_make(FLAW_NONE);

	assert_exits(1, "cannot write", inject(dir, "-i trace -o absent/out"));
	assert_exits(1, "No space left", inject(dir, "-i trace --output text -o /dev/full"));
}

static void text_output_lists_records_and_damage(void **state)
{
	g_autofree char *dir = scenario_make(FLAW_NONE);
	const char *text = run_ok(inject(dir, "-i trace --output text"));

	assert_starts_with(text, "window_begin offset=16 type=1 window=1 seq=1 size=32");
	assert_contains(text, " provider=etm trigger=exec\n");
	assert_contains(text, "\n  id=1 build_id=01020304 path=/");
	assert_contains(text, " tid=200 pid=200 space=1 comm=b'e\"t,a\\x1b\n");
	assert_contains(text, " start=0x410000 end=0x411000 offset=0x10000 file=1\n");
	assert_contains(text, " cpu=0 bytes=129 gap=1\n");
	assert_contains(text, " bytes=4096 count=2 cause=ring_drops\n");

	overwrite_at(dir, "trace", 50, "X");
	assert_starts_with(run_ok(inject(dir, "--dump trace")),
			   "damage offset=16 bytes=64\nsources offset=80 ");
}

static void invalid_options_are_usage_errors(void **state)
{
	const char *const cases[][2] = {
		{ words("--output out.txt"), "-o takes a file" },
		{ words("--compat perf"), "takes 'simpleperf'" },
		{ words("--compat simpleperf --output llvm"), "simpleperf has no format 'llvm'" },
		{ words("--binary ("), "--binary '(':" },
		{ words("--weighted-input 0,a"), "whole number from 1" },
		{ words("--weighted-input 1.5,a"), "whole number from 1" },
		{ words("--address-base first-load --output bolt"), "autofdo only" },
		{ words("--output text --binary a"), "takes no filter" },
		{ words("-i ,"), "names no input" },
		{ args("-o", ""), "names no file" },
		{ words("-j1 -i,"), "names no input" },
		{ words("-o -j1 -jx"), "integer value" },
		{ words("--compat -jx"), "takes 'simpleperf'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_exits(2, cases[i][1], INJECT, cases[i][0]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(default_files_and_format_match_simpleperf),
		cmocka_unit_test(filters_select_binaries_and_processes),
		cmocka_unit_test(every_way_to_list_inputs_gives_the_same_sum),
		cmocka_unit_test(a_rebuilt_binary_needs_a_symdir_or_an_override),
		cmocka_unit_test(an_android_report_is_expanded_or_passed_on),
		cmocka_unit_test(an_incomplete_capture_fails_with_the_cause),
		cmocka_unit_test(an_empty_conversion_fails_with_the_cause),
		cmocka_unit_test(inputs_are_not_overwritten),
		cmocka_unit_test(write_errors_are_reported),
		cmocka_unit_test(text_output_lists_records_and_damage),
		cmocka_unit_test(invalid_options_are_usage_errors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
