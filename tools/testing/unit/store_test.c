// SPDX-License-Identifier: GPL-2.0
/* Tests "process", "report" and "reset" as a user runs them, and the folding of profiles. */
#include <sys/stat.h>
#include <uuid.h>

#include "commands.h"
#include "data_dir.h"
#include "files.h"
#include "store/fold.h"
#include "store/journal.h"
#include "store/process.h"
#include "store/settings.h"
#include "text.h"

#include "support.h"

#define STEM "20240102-030405_manual"
#define DAY (24LL * 60 * 60)

static struct spinner *spinner;

/* Returns the sorted names of the traces, profiles and reports in the data directory. */
static const char *list_store(const struct store *store)
{
	return sort_lines(run_ok(in_dir(store->path), words("find trace output report -type f")));
}

static const struct store *store_with_one_trace(void)
{
	const struct store *store = data_dir_new();

	data_dir_add(store, STEM, 10, spinner, NULL);
	return store;
}

/* Runs "report". Returns the path of the zip file, which the caller frees. */
static char *make_report(void)
{
	g_auto(GStrv) lines = g_strsplit(run_ok(CTL, "report"), "\n", -1);

	assert_int_equal(g_strv_length(lines), 4);
	return g_strdup(lines[2]);
}

static void a_trace_becomes_a_profile_with_the_same_name(void **state)
{
	const struct store *store = store_with_one_trace();

	assert_string_equal(run_ok(CTL, "process"), "Processing traces\n");
	assert_string_equal(list_store(store), "output/" STEM ".data\n");
	assert_int_equal(data_dir_instructions(store), 10);

	/* A trace can get the name of an earlier trace if the clock is set back. */
	data_dir_add(store, STEM, 5, spinner, NULL);
	run_ok(CTL, "process");
	run_ok(CTL, "process");
	assert_int_equal(data_dir_instructions(store), 15);
}

static void a_bad_trace_is_held_and_the_others_are_converted(void **state)
{
	const struct store *store = store_with_one_trace();
	struct outcome outcome;

	write_text(store->path, "trace/0.etmtrace", "junk\n");
	outcome = run(CTL, "process");
	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "trace/0.etmtrace");
	assert_contains(outcome.err, "1 of 2 traces could not be converted");
	assert_int_equal(data_dir_instructions(store), 10);
	run_ok(CTL, "report");
	assert_string_equal(read_file(store->path, "trace/held/0.etmtrace"), "junk\n");
}

static void a_replaced_binary_is_refused_and_decoded_later(void **state)
{
	const struct store *store = data_dir_new();
	g_autoptr(spinner_t) old = spinner_build(), new = spinner_build();
	g_autofree char *symdir = scratch_dir();
	struct outcome outcome;

	data_dir_add(store, "alone", 1, old, NULL);
	data_dir_add(store, "both", 10, old, spinner, NULL);
	move_file(symdir, old->binary.path, "spinner");
	copy_file(".", new->binary.path, old->binary.path);
	outcome = run(CTL, "process");
	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, old->binary.path);
	assert_contains(outcome.err, "--symdir");
	assert_string_equal(list_store(store), "output/both.data\ntrace/held/alone.etmtrace\n"
					       "trace/held/both.etmtrace\n");
	assert_int_equal(data_dir_instructions(store), 10);

	run_ok(CTL, "process", "--symdir", symdir);
	assert_string_equal(list_store(store), "output/alone.data\noutput/both.data\n");
	assert_int_equal(data_dir_instructions(store), 21);
}

static void a_retry_keeps_the_counts_of_a_binary_deleted_since(void **state)
{
	const struct store *store = data_dir_new();
	g_autoptr(spinner_t) a = spinner_build(), b = spinner_build();
	g_autofree char *away = scratch_dir();

	data_dir_add(store, STEM, 10, a, b, NULL);
	move_file(away, a->binary.path, "a");
	run_ok(CTL, "process");

	move_file(away, "a", a->binary.path);
	remove_file(".", b->binary.path);
	run_ok(CTL, "process");
	assert_int_equal(data_dir_instructions(store), 20);
}

/* With no umask, any permission that a file lacks was left out by the helper itself. */
static const char *report_without_umask(void)
{
	mode_t mask = umask(0);
	const char *output = run_ok(CTL, "report");

	umask(mask);
	return output;
}

static void a_report_is_named_and_laid_out_as_on_android(void **state)
{
	const struct store *store = store_with_one_trace();
	g_auto(GStrv) lines = g_strsplit(report_without_umask(), "\n", -1);
	const char *text = lines[1] + strlen("Report created at: ");
	g_autofree char *path = g_strdup_printf("%s/report/%s.zip", store->path, text);
	g_autofree char *start = NULL;
	uuid_t id;

	assert_string_equal(lines[0], "Creating profile report");
	assert_true(g_regex_match_simple("^Report created at: [-0-9a-f]{36}$", lines[1], 0, 0));
	assert_string_equal(lines[2], path);
	assert_int_equal(uuid_parse(text, id), 0);
	assert_int_equal(uuid_type(id), 1);
	assert_in_range(uuid_time(id, NULL), time(NULL) - 600, time(NULL));
	/* The multicast bit marks the node ID as random, not a MAC address. */
	assert_int_equal(id[10] & 1, 1);

	run_ok("unzip", "-tq", path);
	assert_prints(STEM ".data\nconfig.json\n", "unzip", "-Z1", path);
	assert_int_equal(count_lines(extract(run_ok("unzip", "-v", path), " Defl:")), 2);
	start = g_strdup_printf(
		"{\"version\":1,\"node_id\":[%u,%u,%u,%u,%u,%u],\"build_fingerprint\":\"", id[10],
		id[11], id[12], id[13], id[14], id[15]);
	text = run_ok("unzip", "-p", path, "config.json");
	assert_starts_with(text, start);
	assert_ends_with(text, "\",\"collection_interval\":{\"secs\":600,\"nanos\":0},"
			       "\"sampling_period\":{\"secs\":0,\"nanos\":500000000},"
			       "\"binary_filter\":\"\",\"max_trace_limit\":536870912}");
	assert_prints("", "find", store->path, "-perm", "/077");
}

static void each_report_includes_all_earlier_profiles(void **state)
{
	const struct store *store = store_with_one_trace();
	g_autofree char *first = make_report(), *second = NULL;

	data_dir_add(store, "later", 5, spinner, NULL);
	second = make_report();
	assert_int_equal(file_instructions(first), 10);
	assert_int_equal(file_instructions(second), 15);
}

static void an_empty_report_fails_with_the_cause(void **state)
{
	const struct store *store = data_dir_new();
	struct outcome outcome = run(CTL, "report");

	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "holds no profile");
	data_dir_add(store, STEM, 0, spinner, NULL);
	outcome = run(CTL, "report");
	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "decoded 0 branches");
	assert_int_equal(data_dir_count(store, REPORT_DIR, ""), 0);
}

static void reports_expire_by_the_time_in_their_names(void **state)
{
	const struct store *store = store_with_one_trace();
	g_autofree char *old = data_dir_add_report(store, time(NULL) - 14 * DAY - 60);
	g_autofree char *recent = data_dir_add_report(store, time(NULL) - 14 * DAY + 3600);
	g_autofree char *future = data_dir_add_report(store, time(NULL) + 7000 * DAY);

	run_ok(in_dir(store->path), "touch", "-d", "2001-01-01", "report/notes.zip", recent);
	run_ok(CTL, "report");
	assert_false(store_has(store, old));
	assert_true(store_has(store, recent));
	assert_true(store_has(store, future));
	assert_true(store_has(store, "report/notes.zip"));
}

static void reset_removes_only_the_helpers_data(void **state)
{
	const struct store *store = store_with_one_trace();
	g_autofree char *filter = NULL;

	assert_int_equal(store_save_filter(store, "^/usr/"), 0);
	run_ok(in_dir(store->path), "touch", "trace/0.etmtrace", "output/notes",
	       "report/notes.zip");
	run_ok(CTL, "report");
	data_dir_add(store, "fresh", 1, spinner, NULL);
	assert_string_equal(run_ok(CTL, "reset"), "Reset done.\n");
	assert_string_equal(list_store(store), "output/notes\nreport/notes.zip\n");
	assert_int_equal(store_load_filter(store, &filter), 0);
	assert_string_equal(filter, "^/usr/");
}

static void folding_keeps_all_counts_in_a_file_of_steady_size(void **state)
{
	const struct store *store = data_dir_new();
	struct process_counts counts = {};
	u64 sizes[30];

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		g_autoptr(GArray) files = NULL;

		data_dir_add(store, STEM, 1000, spinner, NULL);
		assert_int_equal(process_new_traces(store, default_load_options(), &counts), 0);
		assert_int_equal(fold_profiles(store, default_load_options()), 0);
		assert_int_equal(store_list(store, OUTPUT_DIR, "", &files), 0);
		assert_int_equal(files->len, 1);
		sizes[i] = store_files_size(files);
	}
	assert_int_equal(data_dir_instructions(store), 30000);
	/* The file grows only because larger counts take longer varints. */
	assert_in_range(sizes[29], sizes[0], sizes[0] + 16);
}

static void folding_skips_unreadable_profiles_and_profiles_of_held_traces(void **state)
{
	const struct store *store = store_with_one_trace();
	g_autoptr(spinner_t) gone = spinner_build();

	data_dir_add(store, "whole", 1, spinner, NULL);
	data_dir_add(store, "partial", 100, spinner, gone, NULL);
	remove_file(".", gone->binary.path);
	run_ok(CTL, "process");
	write_text(store->path, "output/junk.data", "junk\n");
	messages_reset();
	assert_int_equal(fold_profiles(store, default_load_options()), 0);
	assert_contains(messages(), "junk.data");
	assert_true(store_has(store, "output/partial.data"));
	remove_file(store->path, "output/junk.data");
	assert_int_equal(data_dir_count(store, OUTPUT_DIR, PROFILE_SUFFIX), 2);
	assert_int_equal(data_dir_instructions(store), 111);
}

static void a_change_of_settings_deletes_nothing(void **state)
{
	const struct store *store = store_with_one_trace();
	struct settings settings = { 1, 1500, 50ULL << 30, "\"\\.\xff" };

	run_ok(CTL, "report");
	assert_int_equal(settings_save(store, &settings), 0);
	assert_string_equal(pick_json(read_file(store->path, SETTINGS_FILE),
				      "sampling_period binary_filter max_trace_limit"),
			    "[{\"secs\":1,\"nanos\":500000000},\"\\\"\\\\.\uFFFD\",53687091200]");
	assert_int_equal(data_dir_instructions(store), 10);
	assert_int_equal(data_dir_count(store, REPORT_DIR, ""), 1);
}

/* @steps is the journal that release 0.1 leaves behind if it is killed just after a commit. */
static void a_journal_is_replayed_unless_damaged(void **state)
{
	static const char steps[] = "output/.staged\0output/a.data\0trace/" STEM ".etmtrace\0";
	static const char outside[] = "trace/../../x\0";
	const struct store *store = store_with_one_trace();

	assert_int_equal(store_stage(store, STAGED_PROFILE, "", 0), 0);
	assert_int_equal(store_write(store, "state/journal", steps, sizeof(steps)), 0);
	run_ok(CTL, "process");
	assert_string_equal(list_store(store), "output/a.data\n");

	assert_int_equal(store_write(store, "state/journal", outside, sizeof(outside)), 0);
	assert_contains(run(CTL, "process").err, "state/journal is damaged");
}

static void concurrent_commands_count_each_trace_once(void **state)
{
	const struct store *store = data_dir_new();
	struct job *jobs[4];

	for (int i = 0; i < 12; i++) {
		g_autofree char *stem = g_strdup_printf("%d", i);

		data_dir_add(store, stem, 1 << i, spinner, NULL);
	}
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		jobs[i] = start_job(CTL, i % 2 ? "report" : "process");
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		struct outcome outcome = finish_job(jobs[i], 0);

		if (outcome.status)
			fail_msg("command %zu exited with %d:\n%s", i, outcome.status, outcome.err);
	}
	assert_int_equal(data_dir_instructions(store), (1 << 12) - 1);
	assert_int_equal(data_dir_count(store, REPORT_DIR, ""), 2);
}

static void an_unusable_data_directory_is_reported(void **state)
{
	struct outcome outcome = run(CTL, "--data-dir", "/dev/null/data", "process");

	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "cannot use the data directory /dev/null/data");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_trace_becomes_a_profile_with_the_same_name),
		cmocka_unit_test(a_bad_trace_is_held_and_the_others_are_converted),
		cmocka_unit_test(a_replaced_binary_is_refused_and_decoded_later),
		cmocka_unit_test(a_retry_keeps_the_counts_of_a_binary_deleted_since),
		cmocka_unit_test(a_report_is_named_and_laid_out_as_on_android),
		cmocka_unit_test(each_report_includes_all_earlier_profiles),
		cmocka_unit_test(an_empty_report_fails_with_the_cause),
		cmocka_unit_test(reports_expire_by_the_time_in_their_names),
		cmocka_unit_test(reset_removes_only_the_helpers_data),
		cmocka_unit_test(folding_keeps_all_counts_in_a_file_of_steady_size),
		cmocka_unit_test(folding_skips_unreadable_profiles_and_profiles_of_held_traces),
		cmocka_unit_test(a_change_of_settings_deletes_nothing),
		cmocka_unit_test(a_journal_is_replayed_unless_damaged),
		cmocka_unit_test(concurrent_commands_count_each_trace_once),
		cmocka_unit_test(an_unusable_data_directory_is_reported),
	};

	spinner = spinner_build();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
