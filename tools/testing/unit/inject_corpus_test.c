// SPDX-License-Identifier: GPL-2.0
/*
 * Checks "summary" and "inject" on traces from real hardware, against the results of OpenCSD and
 * simpleperf.
 */
#include "commands.h"
#include "files.h"
#include "text.h"

#include "support.h"

#define ETM_INPUT args("-i", "perf_etm.data", "--symdir", "symdir")
#define COMPAT args("--compat", "simpleperf")

/* Sums the ranges and the instructions of all the AutoFDO files in @dir. */
static void sum_autofdo(const char *dir, u64 *ranges, u64 *instructions)
{
	g_auto(GStrv) lines = split_lines(
		run_ok(in_dir(dir), "grep", "-hE", "^[0-9a-f]+-[0-9a-f]+:", matches("*.autofdo")));

	for (char **line = lines; *line; line++) {
		char *at;
		u64 first = strtoull(*line, &at, 16), last = strtoull(at + 1, &at, 16);
		u64 count = strtoull(at + 1, NULL, 10);

		*ranges += count;
		*instructions += count * ((last - first) / 4 + 1);
	}
}

static u64 sum_instructions_of_binaries(const char *summary)
{
	g_autoptr(json_t) counts = parse_json(pick_json(summary, "binaries.*.instructions"));
	u64 sum = 0;

	for (size_t i = 0; i < json_array_size(counts); i++)
		sum += json_integer_value(json_array_get(counts, i));
	return sum;
}

static void snapshot_totals_match_opencsd(void **state)
{
	static const struct {
		const char *name;
		u64 ranges;
		u64 instructions;
	} snapshots[] = {
		{ "opencsd/bugfix-exact-match", 1740344, 7581461 },
		{ "opencsd/juno-uname-002", 5815, 31566 },
		{ "opencsd/juno_r1_1", 6733, 40246 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(snapshots); i++) {
		g_autofree char *path = corpus_path(snapshots[i].name), *dir = scratch_dir();
		const char *summary = run_ok(SUMMARY, "--json", path);
		u64 ranges = 0, instructions = 0;

		assert_string_equal(pick_json(summary, "ranges instructions"),
				    argf("[%" PRIu64 ",%" PRIu64 "]", snapshots[i].ranges,
					 snapshots[i].instructions));
		assert_int_equal(sum_instructions_of_binaries(summary), snapshots[i].instructions);
		run_ok(INJECT, "-i", path, "-o", argf("%s/", dir));
		sum_autofdo(dir, &ranges, &instructions);
		assert_int_equal(ranges, snapshots[i].ranges);
		assert_int_equal(instructions, snapshots[i].instructions);
	}
}

/* Runs "inject" in @corpus with the args() list @options. The output must equal the file @name. */
static void assert_output_equals(const char *corpus, const char *name, const char *options)
{
	g_autofree char *dir = scratch_dir();
	const char *output = path_in(dir, "output");

	run_ok(in_dir(corpus), INJECT, options, COMPAT, "-o", "-", stdout_to(output));
	assert_same_files(corpus, name, output);
}

static void output_matches_simpleperf(void **state)
{
	g_autofree char *corpus = corpus_path("simpleperf");

	assert_output_equals(corpus, "perf_inject.data", ETM_INPUT);
	assert_output_equals(corpus, "perf_inject_bolt.data", args(ETM_INPUT, "--output", "bolt"));
}

static void output_matches_simpleperf_through_a_branch_list(void **state)
{
	g_autofree char *corpus = corpus_path("simpleperf"), *dir = scratch_dir();
	const char *list = path_in(dir, "list");

	for (int compat = 0; compat <= 1; compat++) {
		run_ok(in_dir(corpus), INJECT, ETM_INPUT, "--output", "branch-list",
		       compat ? COMPAT : NULL, "-o", list);
		assert_output_equals(corpus, "perf_inject.data",
				     args("-i", list, "--symdir", "symdir"));
	}
}

/*
 * simpleperf gives 0 as the target of every indirect branch. Only one indirect branch of this
 * trace, a return, has a target inside the program.
 */
static void default_output_adds_only_indirect_targets(void **state)
{
	g_autofree char *corpus = corpus_path("simpleperf");
	const char *output = run_ok(in_dir(corpus), INJECT, ETM_INPUT, "-o", "-");
	const char *diff =
		run(in_dir(corpus), "diff", "perf_inject.data", "-", stdin_text(output)).out;

	assert_string_equal(extract(diff, "^[<>].*"), "< 1088->0:1\n> 1088->10a4:1\n");
}

static void a_branch_list_from_android_is_summarised(void **state)
{
	g_autofree char *path = corpus_path("simpleperf/old_branch_list.data");

	assert_string_equal(
		pick_json(run_ok(SUMMARY, "--json", path),
			  "binaries.*.unexpanded.addresses binaries.*.unexpanded.entries "
			  "binaries.*.unexpanded.count"),
		"[775,1011,38815]");
}

static void trace_files_with_no_counts_fail_with_the_cause(void **state)
{
	g_autofree char *corpus = corpus_path("simpleperf");
	const char *inject = args(in_dir(corpus), INJECT, "-o", "-");

	assert_exits(1, "cannot find [kernel.kallsyms]", inject, "-i", "perf_kernel.data");
	assert_exits(1, "its trace was lost (1535344 bytes", inject, "-i",
		     "perf_with_missing_aux_data.data");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(snapshot_totals_match_opencsd),
		cmocka_unit_test(output_matches_simpleperf),
		cmocka_unit_test(output_matches_simpleperf_through_a_branch_list),
		cmocka_unit_test(default_output_adds_only_indirect_targets),
		cmocka_unit_test(a_branch_list_from_android_is_summarised),
		cmocka_unit_test(trace_files_with_no_counts_fail_with_the_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
