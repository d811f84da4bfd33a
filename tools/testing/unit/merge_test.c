// SPDX-License-Identifier: GPL-2.0
/* Tests merging profiles with "inject": order, grouping, weights, and a thousand reports. */
#include "commands.h"
#include "files.h"
#include "profiles.h"
#include "text.h"

#include "support.h"

#define MERGE args(INJECT, "--output", "branch-list")
#define NR_PROFILES 8

/* Merges the profiles in a random order, in stages of random size, into the file "result". */
static void merge_in_stages(const char *dir, const char *const *weights, GRand *rand)
{
	/* The options that name each input that has not been merged yet. */
	g_autoptr(GPtrArray) pending = g_ptr_array_new();
	const char *output = NULL;

	for (int i = 0; i < NR_PROFILES; i++)
		g_ptr_array_add(pending,
				(char *)args("--weighted-input", argf("%s,%d", weights[i], i)));
	for (int stage = 1; pending->len > 1; stage++) {
		const char *inputs = NULL;

		for (int n = g_rand_int_range(rand, 2, pending->len + 1); n; n--) {
			guint pick = g_rand_int_range(rand, 0, pending->len);

			inputs = args(inputs, g_ptr_array_remove_index(pending, pick));
		}
		output = argf("stage%d", stage);
		run_ok(in_dir(dir), MERGE, inputs,
		       pending->len && g_rand_boolean(rand) ? "-z" : NULL, "-o", output);
		g_ptr_array_add(pending, (char *)args("-i", output));
	}
	move_file(dir, output, "result");
}

static void any_order_and_grouping_gives_the_same_bytes(void **state)
{
	static const char *const weights[NR_PROFILES] = { "1", "1",    "2",	     "3",
							  "1", "1000", "6000000000", "1" };
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	g_autofree char *dir = scratch_dir();
	struct profile *expected = profile_new();

	for (int i = 0; i < NR_PROFILES; i++) {
		g_autofree char *name = g_strdup_printf("%d", i);
		struct profile *profile = profile_random(i);

		profile_merge(expected, profile, strtoull(weights[i], NULL, 10));
		profile_save(profile, dir, name);
	}
	profile_save(expected, dir, "expected");
	for (int round = 0; round < 12; round++) {
		merge_in_stages(dir, weights, rand);
		assert_same_files(dir, "expected", "result");
	}
}

static void store_range(const char *dir, const char *name, char *path, u8 build, u64 count)
{
	struct profile *profile = profile_new();
	struct binary binary = { path, .build_id = { { build }, 20 } };

	counts_add(&profile_get_binary(profile, &binary)->counts[COUNT_CUT], 0x10, 0x20, count);
	profile_save(profile, dir, name);
}

static void weights_multiply_and_counts_saturate(void **state)
{
	g_autofree char *dir = scratch_dir();

	store_range(dir, "a", "/a", 1, 5);
	store_range(dir, "b", "/a", 1, BIT(63));
	assert_prints("1\n10-20:9223372036854775828\n0\n", in_dir(dir), INJECT,
		      words("-i a,b --weighted-input 3,a --output llvm-unsymbolized -o -"));
	assert_prints("1\n10-20:18446744073709551615\n0\n", in_dir(dir), INJECT,
		      words("-i a --weighted-input 2,b --output llvm-unsymbolized -o -"));
	assert_exits(0, "/a: some counts stopped at 2^64-1", in_dir(dir), MERGE,
		     words("-i b,b -o -"));
}

static void binaries_merge_by_build_id_not_by_path(void **state)
{
	static const char *const expected[] = { "F 10 20 11\n", "F 10 20 100\n" };
	g_autofree char *dir = scratch_dir();
	g_autoptr(json_t) files = NULL;
	const char *manifest;

	store_range(dir, "here", "/bin/app", 1, 1);
	store_range(dir, "there", "/opt/copy", 1, 10);
	store_range(dir, "newer", "/bin/app", 2, 100);
	run_ok(in_dir(dir), INJECT, words("-i there,newer,here --output bolt -o out/"));
	manifest = read_file(dir, "out/manifest.json");
	files = parse_json(pick_json(manifest, "binaries.*.file"));
	assert_int_equal(json_array_size(files), ARRAY_SIZE(expected));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_string_equal(read_file(path_in(dir, "out"),
					      json_string_value(json_array_get(files, i))),
				    expected[i]);
	assert_exits(1, "use -o DIR/", in_dir(dir), INJECT,
		     words("-i newer,here --output bolt -o one"));
}

static void a_thousand_reports_merge_despite_a_damaged_report(void **state)
{
	g_autofree char *dir = scratch_dir();
	g_autoptr(GString) list = g_string_new(NULL);
	struct outcome outcome;

	store_range(dir, "p.data", "/a", 1, 3);
	run_ok(in_dir(dir), "zip", "-q", "report.zip", "p.data");
	for (int i = 1; i <= 1000; i++) {
		copy_file(dir, "report.zip", argf("%d.zip", i));
		g_string_append_printf(list, "%d.zip\n", i);
	}
	write_text(dir, "list", list->str);
	truncate_by(dir, "617.zip", 30);

	/* The low limit makes the command fail if it leaks a descriptor for each report. */
	outcome = run(in_dir(dir), "prlimit", "--nofile=32", INJECT,
		      words("-i @list --output bolt -o -"));
	assert_int_equal(outcome.status, 0);
	assert_string_equal(outcome.out, "F 10 20 2997\n");
	assert_contains(outcome.err, "617.zip: damaged report");
	assert_contains(outcome.err, "skipped 1 of 1000 inputs");
	assert_exits(1, "none of the inputs can be read", in_dir(dir), INJECT, "-i",
		     "617.zip,absent");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_order_and_grouping_gives_the_same_bytes),
		cmocka_unit_test(weights_multiply_and_counts_saturate),
		cmocka_unit_test(binaries_merge_by_build_id_not_by_path),
		cmocka_unit_test(a_thousand_reports_merge_despite_a_damaged_report),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
