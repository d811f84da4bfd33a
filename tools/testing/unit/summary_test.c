// SPDX-License-Identifier: GPL-2.0
/* Tests the text and JSON of "summary", and the histogram behind its activity chart. */
#include "analysis/histogram.h"
#include "commands.h"
#include "files.h"
#include "scenario.h"
#include "text.h"

#include "support.h"

#define assert_json(json, paths, expected) assert_string_equal(pick_json(json, paths), expected)

static const char *summary_json(const char *dir, const char *arguments)
{
	return run_ok(in_dir(dir), SUMMARY, "--json", words(arguments));
}

/* The first window has more trace than the second, and there is none between the windows. */
static void assert_activity_shows_both_windows(const char *json)
{
	g_autoptr(json_t) bytes = parse_json(pick_json(json, "activity.trace_bytes.*"));
	double first, last;

	assert_int_equal(json_array_size(bytes), 60);
	first = json_number_value(json_array_get(bytes, 0));
	last = json_number_value(json_array_get(bytes, 59));
	assert_true(first > last);
	assert_true(last > 0);
	for (size_t i = 4; i < 56; i++) {
		json_t *idle = json_array_get(bytes, i);

		assert_true(json_is_number(idle) && json_number_value(idle) == 0);
	}
}

static void json_has_the_scenarios_counts(void **state)
{
	g_autofree char *dir = scenario_make(FLAW_NONE);
	const char *json = summary_json(dir, "trace");

	assert_json(json, "trace_bytes instructions ranges taken_branches samples",
		    "[376,700,250,250,0]");
	assert_json(json, "windows", "[2]");
	assert_json(json, "windows_by_trigger.exec windows_by_trigger.periodic", "[1,1]");
	assert_json(json, "windows_by_trigger.manual", "[0]");
	assert_json(json, "duration_ns untraced_ns", "[1000000000,150000000]");
	assert_json(json, "lost.sink_wraps lost.ring_drops lost.ring_dropped_bytes lost.overflows",
		    "[1,2,4096,0]");
	assert_json(json, "threads.total threads.with_process", "[4,3]");
	assert_json(json, "binaries.*.build_id binaries.*.instructions binaries.*.agreement",
		    "[\"01020304\",700,0.75]");
	assert_json(json, "binaries.*.functions.total binaries.*.functions.executed", "[3,2]");
	assert_json(json, "functions.*.name functions.*.instructions",
		    "[\"spin\",\"tick\",600,100]");
	assert_activity_shows_both_windows(json);
	assert_json(summary_json(dir, "--top 1 trace"), "functions.*.name", "[\"spin\"]");
}

static void text_has_the_scenarios_counts_and_advice(void **state)
{
	g_autofree char *dir = scenario_make(FLAW_NONE);
	const char *text = run_ok(in_dir(dir), SUMMARY, "trace");

	assert_contains(text, "Checksums     all correct\n");
	assert_contains(text, "Windows       2: 1 periodic, 1 exec\n");
	assert_contains(text, "Duration      1.00 s, of which 150.0 ms (15.0%) untraced\n");
	assert_contains(text, "|███▂   ");
	assert_contains(text, "9.50 s from 2023-11-14 22:13:21 UTC\n");
	assert_contains(text, "Threads       4, 75.0% with process information\n");
	assert_contains(text, "sink wraps: 1\n                -> raise sink_buffer_size");
	assert_contains(text, "drops from a full ring: 2\n                -> raise ring_limit");
	assert_contains(text, " 2/3  66.7% ");
	assert_contains(text, " 600  85.7%  spin  (loops)\n");
}

/* Removes the values of a summary that depend on how the input is divided into windows. */
static const char *totals_only(const char *json)
{
	g_autoptr(json_t) summary = parse_json(json);
	json_t *binaries = json_object_get(summary, "binaries");
	g_autofree char *text = NULL;

	json_object_del(summary, "profiles");
	json_object_del(summary, "activity");
	json_object_del(summary, "threads");
	for (size_t i = 0; i < json_array_size(binaries); i++)
		json_object_del(json_array_get(binaries, i), "agreement");
	text = json_dumps(summary, JSON_INDENT(1));
	return argf("%s", text);
}

static void a_stored_profile_keeps_the_totals(void **state)
{
	g_autofree char *dir = scenario_make(FLAW_NONE);
	const char *json;

	run_ok(in_dir(dir), INJECT, words("-i trace --output branch-list -o profile"));
	json = summary_json(dir, "profile");
	assert_string_equal(totals_only(json), totals_only(summary_json(dir, "trace")));
	assert_json(json, "profiles binaries.*.agreement", "[1,0.75]");
	assert_json(summary_json(dir, "profile profile"), "profiles binaries.*.agreement",
		    "[2,null]");
}

static void damaged_inputs_are_reported(void **state)
{
	g_autofree char *dir = scenario_make(FLAW_NONE);

	copy_file(dir, "trace", "truncated");
	truncate_by(dir, "truncated", 7);
	copy_file(dir, "trace", "corrupt");
	overwrite_at(dir, "corrupt", 50, "X");
	run_ok(in_dir(dir), INJECT, words("-i trace --output branch-list -o -"),
	       stdout_to("profile"));
	truncate_by(dir, "profile", 1);

	assert_json(summary_json(dir, "corrupt"), "checksums instructions", "[\"damaged\",300]");
	assert_json(summary_json(dir, "truncated"), "checksums instructions", "[\"damaged\",700]");
	assert_json(summary_json(dir, "trace profile"), "checksums skipped_inputs",
		    "[\"damaged\",1]");
	assert_exits(1, "profile: damaged", in_dir(dir), SUMMARY, "profile");
}

static void an_input_with_no_counts_is_summarised_and_fails(void **state)
{
	g_autofree char *dir = scenario_make(FLAW_NO_MAPS);
	struct outcome outcome = run(in_dir(dir), SUMMARY, "--json", "trace");

	assert_int_equal(outcome.status, 1);
	assert_json(outcome.out, "windows instructions binaries", "[2,0,[]]");
	assert_exits(1, "no mapping contains", in_dir(dir), SUMMARY, "trace");
}

static void the_histogram_is_bounded_and_keeps_its_total(void **state)
{
	struct histogram histogram = {};
	double amounts[4];

	for (u64 second = 0; second < 100000; second++)
		histogram_add(&histogram, second * NSEC_PER_SEC, (second + 1) * NSEC_PER_SEC,
			      second < 75000 ? 1 : 5);
	assert_in_range(histogram.spans.len, 1, 4096);
	histogram_divide(&histogram, amounts, ARRAY_SIZE(amounts));
	assert_in_range(amounts[0], 24900, 25100);
	assert_in_range(amounts[3], 124500, 125500);
	assert_in_range(amounts[0] + amounts[1] + amounts[2] + amounts[3], 199999, 200001);
	histogram_clear(&histogram);
}

static void a_thinned_window_counts_in_proportion(void **state)
{
	g_autofree char *dir = scenario_make(FLAW_THINNED);
	const char *paths = "traced_share binaries.*.instructions lost.thinned_windows";

	assert_json(summary_json(dir, "trace"), paths, "[0.40000000000000002,1500,1]");
	run_ok(in_dir(dir), INJECT, words("-i trace --output branch-list -o stored"));
	assert_json(summary_json(dir, "stored"), paths, "[0.40000000000000002,1500,1]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(json_has_the_scenarios_counts),
		cmocka_unit_test(text_has_the_scenarios_counts_and_advice),
		cmocka_unit_test(a_stored_profile_keeps_the_totals),
		cmocka_unit_test(a_thinned_window_counts_in_proportion),
		cmocka_unit_test(damaged_inputs_are_reported),
		cmocka_unit_test(an_input_with_no_counts_is_summarised_and_fails),
		cmocka_unit_test(the_histogram_is_bounded_and_keeps_its_total),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
