// SPDX-License-Identifier: GPL-2.0
/* Merges the reports of several devices, which overlap in every way that a device allows. */
#include "commands.h"
#include "data_dir.h"
#include "files.h"
#include "profiles.h"
#include "store/fold.h"
#include "text.h"

#include "support.h"

static struct spinner *spinner;

/* Returns the path of a new report. @option may be NULL. */
static const char *make_report(const char *option)
{
	return replace_all(extract(run_ok(CTL, "report", option), "^/.*zip$"), "\n", "");
}

static void fold(const struct store *store)
{
	run_ok(CTL, "process");
	assert_int_equal(fold_profiles(store, default_load_options()), 0);
}

/*
 * Returns the instructions that "inject" finds with @arguments. It must warn of @warning, or
 * nothing.
 */
static u64 merged(const char *warning, const char *arguments)
{
	g_autofree char *dir = scratch_dir();
	struct outcome outcome =
		run(in_dir(dir), INJECT, words("--output branch-list -o sum"), arguments);

	if (warning)
		assert_contains(outcome.err, warning);
	else
		assert_string_equal(outcome.err, "");
	return file_instructions(path_in(dir, "sum"));
}

static void sets_of_windows_equal_bitmaps(void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);

	for (int round = 0; round < 300; round++) {
		u32 base = round % 2 ? 0 : UINT32_MAX - 31;
		g_autoptr(GArray) packed = NULL;
		GTree *sets[2] = {};
		u64 bits[2] = {};

		for (int i = 0; i < 8; i++) {
			int instance = g_rand_boolean(rand), first = g_rand_int_range(rand, 0, 32);
			int last = g_rand_int_range(rand, first, MIN(first + 8, 32));

			window_set_add(&sets[i % 2],
				       (struct window_run){ instance, base + first, base + last });
			bits[i % 2] |= (BIT(last + 1) - BIT(first)) << 32 * instance;
		}
		assert_int_equal(window_set_count_common(sets[0], sets[1]),
				 __builtin_popcountll(bits[0] & bits[1]));
		packed = window_set_pack(sets[1]);
		assert_true(window_set_unpack(&sets[0], (u64 *)packed->data, packed->len));
		assert_int_equal(window_set_size(sets[0]), __builtin_popcountll(bits[0] | bits[1]));
		g_tree_unref(sets[0]);
		g_tree_unref(sets[1]);
	}
}

/* Window number N runs 2^N instructions, so a count is also the set of its windows. */
static void any_reports_of_a_device_count_each_window_once(void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(2);
	const struct store *store = data_dir_new();
	const char *reports[12];
	u64 windows[ARRAY_SIZE(reports)], in_new_reports = 0;

	for (size_t i = 0; i < ARRAY_SIZE(reports); i++) {
		g_autofree char *bucket = scratch_dir();

		data_dir_add(store, argf("%zu", i), 1 << i, spinner, NULL);
		if (g_rand_boolean(rand))
			fold(store);
		if (i % 4 == 1) {
			run_ok(CTL, "upload", argf("file://%s", bucket));
			reports[i] = glob_paths(argf("%s/*/*/*.zip", bucket))[0];
		} else {
			reports[i] = make_report(i % 3 ? "--new" : NULL);
		}
		windows[i] = file_instructions(reports[i]);
		if (i % 4 != 1 && i % 3) {
			assert_int_equal(windows[i], BIT(i + 1) - 1 - in_new_reports);
			in_new_reports |= windows[i];
		}
	}
	assert_exits(1, "earlier --new reports held every profile", CTL, "report", "--new");

	for (int round = 0; round < 20; round++) {
		const char *chosen = NULL;
		u64 expected = 0;

		for (int i = 0; i < 4; i++) {
			int index = g_rand_int_range(rand, 0, ARRAY_SIZE(reports));

			chosen = args(chosen, reports[index]);
			expected |= windows[index];
		}
		assert_int_equal(merged(NULL, chosen), expected);
	}
}

/* Rewrites a profile as the first release would have written it. */
static void unlist_windows(const struct store *store, const char *stem)
{
	const char *name = argf(OUTPUT_DIR "/%s.data", stem);
	struct profile *profile;

	run_ok(CTL, "process");
	profile = profile_read_back(store->path, name);
	g_clear_pointer(&profile->windows, g_tree_unref);
	profile->totals.last_window = 0;
	profile_save(profile, store->path, name);
}

static const char *make_old_report(const struct store *store)
{
	g_autofree char *dir = scratch_dir();

	make_report(NULL);
	run_ok(in_dir(store->path), "zip", "-qj", path_in(dir, "old.zip"),
	       matches(OUTPUT_DIR "/*"));
	return path_in(dir, "old.zip");
}

static void reports_of_the_first_release_count_once(void **state)
{
	const struct store *store = data_dir_new();
	const char *old[3], *upgraded;

	for (int i = 0; i < 3; i++) {
		data_dir_add(store, argf("%d", i), 1 << i, spinner, NULL);
		unlist_windows(store, argf("%d", i));
		if (i == 2)
			fold(store);
		old[i] = make_old_report(store);
	}
	assert_int_equal(merged(NULL, args(old[1], old[2], old[0])), 7);

	data_dir_add(store, "upgraded", 8, spinner, NULL);
	fold(store);
	upgraded = make_report(NULL);
	assert_int_equal(merged(NULL, args(old[1], upgraded)), 15);
	run_ok(CTL, "reset");
	data_dir_add(store, "later", 16, spinner, NULL);
	unlist_windows(store, "later");
	assert_int_equal(merged(NULL, args(old[2], make_old_report(store))), 23);
}

static const char *report_of_new_device(unsigned int instructions)
{
	const struct store *store = data_dir_new();

	data_dir_add(store, "a", instructions, spinner, NULL);
	data_dir_add(store, "b", instructions, spinner, NULL);
	fold(store);
	return make_report(NULL);
}

static void overlapping_sums_get_a_warning(void **state)
{
	const char *a = report_of_new_device(1), *b = report_of_new_device(10);
	g_autofree char *dir = scratch_dir();
	const char *sum = path_in(dir, "sum.data");

	run_ok(INJECT, a, b, words("--output branch-list -o"), sum);
	assert_int_equal(merged("counts twice", args(sum, b)), 42);
	assert_int_equal(merged(NULL, args(sum, report_of_new_device(100))), 222);
}

static void halves_survive_a_merge_and_ignore_repeats(void **state)
{
	const char *pattern = "\"agreement\": (.*?),?$";
	const struct store *store = data_dir_new();
	const char *single, *folded;

	data_dir_add(store, "a", 5, spinner, NULL);
	single = make_report(NULL);
	assert_string_equal(extract(run_ok(SUMMARY, "--json", single, make_report(NULL)), pattern),
			    "null\n");
	data_dir_add(store, "b", 5, spinner, NULL);
	fold(store);
	folded = make_report(NULL);
	assert_string_equal(extract(run_ok(SUMMARY, "--json", folded), pattern), "1.0\n");
}

static void reports_say_where_they_are_from(void **state)
{
	const char *first = report_of_new_device(3), *second = make_report(NULL);
	const char *device = replace_all(first, ".*-(\\w{12})\\.zip", "\\1");

	assert_prints(
		argf("device,sequence,windows,counted_instructions,is_dated\n%s,2,2,6,1\n%s,1,2,0,1\n",
		     device, device),
		QUERY, "--csv", argf("%s,%s", first, second),
		"SELECT device, sequence, windows, counted_instructions, length(build) > 0 AND "
		"first_window_ns < last_window_ns AND last_window_ns < created_ns AS is_dated FROM reports");
}

static const char *date_of_next_window(void)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(data_dir_next_time());
	g_autofree char *text = g_date_time_format_iso8601(time);

	return argf("%s", text);
}

static void since_ages_old_data_out(void **state)
{
	const struct store *store = data_dir_new();
	const char *old, *new, *since;

	data_dir_add(store, "a", 1, spinner, NULL);
	old = make_report("--new");
	since = args("--since", date_of_next_window());
	data_dir_add(store, "b", 10, spinner, NULL);
	assert_int_equal(merged(NULL, args(since, path_in(store->path, TRACE_DIR), old)), 10);
	new = make_report("--new");
	fold(store);
	assert_int_equal(
		merged("sum both older and newer", args(since, old, new, make_report(NULL))), 10);
	assert_int_equal(merged(NULL, args("--since", "2001-02-03", old, new)), 11);
	assert_int_equal(run(INJECT, words("--since 7d -o -"), old, new).status, 1);
	assert_exits(2, "--since takes a date", INJECT, words("--since 7"), old);
}

static void one_device_neither_spoils_nor_outweighs_a_fleet(void **state)
{
	g_autofree char *dir = scratch_dir();

	make_dir(dir, "day/build");
	for (int i = 0; i < 4; i++)
		copy_file(dir, report_of_new_device(i ? 50 : 10000), argf("day/build/%d.zip", i));
	write_text(dir, "day/README", "not an input");
	assert_int_equal(merged(NULL, dir), 20300);
	assert_int_equal(merged("scaled down the reports of 1 devices",
				args(dir, words("--max-device-share 40%"))),
			 500);
	assert_exits(1, "at least 10 devices", INJECT, dir, words("--max-device-share 10 -o -"));
	/* This cuts into the zip's directory. Newer versions of libzip ignore a cut in its comment. */
	truncate_by(dir, "day/build/0.zip", 400);
	assert_int_equal(merged("day/build/0.zip: damaged report", dir), 300);
}

static void standard_input_is_an_input(void **state)
{
	const char *report = report_of_new_device(7);

	assert_int_equal(merged(NULL, args("-", report, stdin_from(report))), 14);
	assert_contains(run_ok(SUMMARY, "-", stdin_from(report)), "14 instructions");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sets_of_windows_equal_bitmaps),
		cmocka_unit_test(any_reports_of_a_device_count_each_window_once),
		cmocka_unit_test(reports_of_the_first_release_count_once),
		cmocka_unit_test(overlapping_sums_get_a_warning),
		cmocka_unit_test(halves_survive_a_merge_and_ignore_repeats),
		cmocka_unit_test(reports_say_where_they_are_from),
		cmocka_unit_test(since_ages_old_data_out),
		cmocka_unit_test(one_device_neither_spoils_nor_outweighs_a_fleet),
		cmocka_unit_test(standard_input_is_an_input),
	};

	spinner = spinner_build();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
