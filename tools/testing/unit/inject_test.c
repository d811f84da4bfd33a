// SPDX-License-Identifier: GPL-2.0
/* The command line of "inject". */
#include "profiles.h"
#include "scenario.h"

#include "support.h"

#define SPIN_ONLY "1\n410000-410008:200\n1\n410008->410000:200\n"
#define BOTH "2\n410000-410008:200\n41000c-410010:50\n2\n410008->410000:200\n410010->41000c:50\n"
#define TO_TEXT " --output llvm-unsymbolized -o -"

static void test_defaults_are_simpleperfs(void **state)
{
	g_autofree char *dir = scenario_make(FLAWLESS);
	g_autofree char *expected = g_strdup_printf(
		"2\n10000-10008:200\n1000c-10010:50\n0\n2\n10008->10000:200\n10010->1000c:50\n"
		"// build_id: 0x0102030400000000000000000000000000000000\n// %s/loops\n\n",
		dir);

	assert_says(0, "Wrote perf_inject.data", CD "mv trace perf.data && " INJECT, dir);
	assert_prints(expected, CD "cat perf_inject.data", dir);
}

static void test_filters(void **state)
{
	g_autofree char *dir = scenario_make(FLAWLESS);

	assert_prints(BOTH, CD INJECT "-i trace --binary 'x|lo+ps$' --exclude-perf -j 2" TO_TEXT,
		      dir);
	assert_prints(SPIN_ONLY,
		      CD INJECT
		      "-i trace --exclude-process-name ^b --exclude-process-name z" TO_TEXT,
		      dir);
	shell_ok(CD INJECT "-i trace --output branch-list -o stored", dir);
	assert_prints(BOTH, CD INJECT "-i stored --binary loops" TO_TEXT, dir);
	assert_says(1, "left out everything", CD INJECT "-i stored --binary ^loops" TO_TEXT, dir);
}

static void test_lists_of_inputs(void **state)
{
	static const char *const twice[] = {
		"-i trace,trace",
		"-i trace -i trace",
		"trace trace",
		"-i @plain",
		"-i @windows",
		"-i 'a b,c' -i trace",
		"--weighted-input 2,trace",
	};
	g_autofree char *dir = scenario_make(FLAWLESS);

	shell_ok(CD "cp trace 'a b,c' && printf 'trace\\ttrace' > plain && : > none &&"
		    "printf '\\357\\273\\277trace\\r\\n\\r\\na b,c \\r\\n' > windows &&"
		    "iconv -t UTF-16 plain > wide",
		 dir);
	for (size_t i = 0; i < ARRAY_SIZE(twice); i++)
		assert_contains(shell_ok(CD INJECT "%s" TO_TEXT, dir, twice[i]),
				"\n410000-410008:400\n");
	assert_says(0, "counts twice", CD INJECT "-i @plain" TO_TEXT, dir);
	assert_says(1, "wide: not a list of inputs", CD INJECT "-i @wide", dir);
	assert_says(1, "none: lists no input", CD INJECT "-i @none", dir);
	assert_says(1, "absent", CD INJECT "-i @absent", dir);
}

static void test_symdir_and_other_builds(void **state)
{
	g_autofree char *dir = scenario_make(FLAWLESS);

	shell_ok(CD "mkdir -p symbols/deep && mv loops symbols/deep/renamed", dir);
	scenario_rebuild(dir);
	assert_prints(BOTH, CD INJECT "-i trace --symdir symbols" TO_TEXT, dir);
	assert_contains(shell_ok(CD INJECT "-i trace --allow-mismatched-build-id -o -", dir),
			"10010->1000c:50\n// build_id: 0xdeadbeef0");
}

/* With the code at hand, Android's entries become ranges; without it they are passed on. */
static void test_android_report(void **state)
{
	g_autofree char *dir = scenario_make(FLAWLESS);

	android_list(
		dir, "1.data",
		"file { path: '/system/bin/loops' build_id: '0102030400000000000000000000000000000000'"
		"start { addr: 0x410000 entry { bits: '\\037' size: 5 count: 40 } }"
		"start { addr: 0x41000c entry { bits: '\\003' size: 2 count: 25 } } }");
	shell_ok(CD "echo {} > config.json && zip -q report.zip config.json 1.data", dir);
	assert_prints(BOTH, CD INJECT "-i report.zip --symdir ." TO_TEXT, dir);
	assert_says(1, "means nothing without its binaries", CD INJECT "-i report.zip", dir);
	shell_ok(CD INJECT "-i report.zip --output branch-list -z -o framed", dir);
	assert_prints("simpleperf:EtmBranchList", CD "head -c 24 framed", dir);
	assert_prints(BOTH, CD INJECT "-i framed --symdir ." TO_TEXT, dir);
	assert_contains(shell_ok(CD INJECT "--dump framed", dir),
			"  atoms address=0x410000 count=40 taken=EEEEE\n");
}

static void assert_empty(const char *dir, const char *options, const char *cause,
			 const char *stages)
{
	struct outcome outcome =
		shell(CD "echo kept > out && " INJECT "-i trace -o out %s", dir, options);

	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, cause);
	assert_contains(outcome.err, stages);
	assert_prints("kept\n", CD "cat out", dir);
}

static void test_empty_captures(void **state)
{
	static const char *const cases[][2] = {
		[WITHOUT_TRACE] = { "no trace was captured",
				    "captured 0 bytes, decoded 0 branches" },
		[WITHOUT_THREADS] = { "no thread of the trace is known",
				      "decoded 200 branches, mapped 0" },
		[WITHOUT_MAPS] = { "no mapping holds",
				   "captured 258 bytes, decoded 200 branches, mapped 0" },
		[WITHOUT_NAMES] = { "the kernel's filter rejected",
				    "decoded 200 branches, mapped 0" },
	};

	for (enum flaw flaw = WITHOUT_TRACE; flaw < ARRAY_SIZE(cases); flaw++) {
		g_autofree char *dir = scenario_make(flaw);

		assert_empty(dir, "", cases[flaw][0], cases[flaw][1]);
	}
}

static void test_empty_conversions(void **state)
{
	g_autofree char *dir = scenario_make(FLAWLESS);

	assert_empty(dir, "--binary nothing",
		     "--binary and the --exclude options left out everything",
		     "kept by the filter 0");
	assert_empty(dir, "--output llvm", "debug information", "loops");
	scenario_rebuild(dir);
	assert_empty(dir, "", "not the builds that ran", "deadbeef");
	shell_ok(CD "rm loops", dir);
	assert_empty(dir, "", "the binaries were not found", "loops (build ID 01020304)");
}

static void test_inputs_are_not_overwritten(void **state)
{
	g_autofree char *dir = scenario_make(FLAWLESS);

	assert_says(1, "would be overwritten", CD INJECT "-i trace -o ./trace", dir);
	assert_says(1, "would be overwritten", CD INJECT "-i trace --output text -o trace", dir);
	assert_says(1, "would be overwritten", CD INJECT "-i trace --output branch-list -o trace",
		    dir);
	shell_ok(CD INJECT "-i trace --output branch-list -o sum &&" INJECT
			   "-i sum,trace --output branch-list -o sum",
		 dir);
	assert_contains(shell_ok(CD INJECT "-i sum" TO_TEXT, dir), "410008:400\n");
	assert_says(1, "would be overwritten",
		    CD "truncate -s -1 sum &&" INJECT "-i sum,trace --output branch-list -o sum",
		    dir);
	assert_says(1, "cannot write", CD INJECT "-i trace -o absent/out", dir);
	assert_says(1, "No space left", CD INJECT "-i trace --output text -o /dev/full", dir);
}

static void test_text_lists_records(void **state)
{
	g_autofree char *dir = scenario_make(FLAWLESS);
	const char *text = shell_ok(CD INJECT "-i trace --output text", dir);

	assert_true(g_str_has_prefix(text, "window_begin offset=16 type=1 window=1 seq=1 size=32"));
	assert_contains(text, " provider=etm trigger=exec\n");
	assert_contains(text, "\n  id=1 build_id=01020304 path=/");
	assert_contains(text, " tid=200 pid=200 space=1 comm=b'e\"t,a\\x1b\n");
	assert_contains(text, " start=0x410000 end=0x411000 offset=0x10000 file=1\n");
	assert_contains(text, " cpu=0 bytes=129 gap=1\n");
	assert_contains(text, " bytes=4096 count=2 cause=ring_drops\n");

	text = shell_ok(CD "printf X | dd of=trace bs=1 seek=50 conv=notrunc &&" INJECT
			   "--dump trace",
			dir);
	assert_true(g_str_has_prefix(text, "damage offset=16 bytes=64\nsources offset=80 "));
}

static void test_misuse(void **state)
{
	static const char *const cases[][2] = {
		{ "--output out.txt", "-o takes a file" },
		{ "--compat perf", "takes 'simpleperf'" },
		{ "--compat simpleperf --output llvm", "simpleperf has no format 'llvm'" },
		{ "--binary '('", "--binary '(':" },
		{ "--weighted-input 0,a", "whole number from 1" },
		{ "--weighted-input 1.5,a", "whole number from 1" },
		{ "--address-base first-load --output bolt", "autofdo only" },
		{ "--output text --binary a", "takes no filter" },
		{ "-i ,", "names no input" },
		{ "-o ''", "names no file" },
		{ "-j1 -i,", "names no input" },
		{ "-o -j1 -jx", "integer value" },
		{ "--compat -jx", "takes 'simpleperf'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_says(2, cases[i][1], INJECT "%s", cases[i][0]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_defaults_are_simpleperfs),
		cmocka_unit_test(test_filters),
		cmocka_unit_test(test_lists_of_inputs),
		cmocka_unit_test(test_symdir_and_other_builds),
		cmocka_unit_test(test_android_report),
		cmocka_unit_test(test_empty_captures),
		cmocka_unit_test(test_empty_conversions),
		cmocka_unit_test(test_inputs_are_not_overwritten),
		cmocka_unit_test(test_text_lists_records),
		cmocka_unit_test(test_misuse),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
