// SPDX-License-Identifier: GPL-2.0
/* process, report and reset, as a user runs them. */
#include <uuid.h>

#include "data_dir.h"
#include "store/journal.h"
#include "store/process.h"
#include "store/settings.h"

#include "support.h"

#define CTL "\"$PROFCOLLECTCTL\" "
#define IN_DIR "cd \"$PROFCOLLECT_DIR\" && "
#define STEM "20240102-030405_manual"
#define DAY (24LL * 60 * 60)

static struct spinner *spinner;

static const char *listing(void)
{
	return shell_ok(IN_DIR "find trace output report -type f | LC_ALL=C sort");
}

static const struct store *with_one_trace(void)
{
	const struct store *store = data_dir_new();

	data_dir_add(store, STEM, 10, spinner, NULL);
	return store;
}

/* Gives the zip's path. */
static char *make_report(void)
{
	g_auto(GStrv) lines = g_strsplit(shell_ok(CTL "report"), "\n", -1);

	assert_int_equal(g_strv_length(lines), 4);
	return g_strdup(lines[2]);
}

static void a_trace_becomes_the_profile_of_its_name(void **state)
{
	const struct store *store = with_one_trace();

	assert_string_equal(shell_ok(CTL "process"), "Processing traces\n");
	assert_string_equal(listing(), "output/" STEM ".data\n");
	assert_int_equal(data_dir_instructions(store), 10);

	/* A clock that was set back gives the same name again. */
	data_dir_add(store, STEM, 5, spinner, NULL);
	shell_ok(CTL "process && " CTL "process");
	assert_int_equal(data_dir_instructions(store), 15);
}

static void a_failed_conversion_keeps_its_trace_and_stops_no_other(void **state)
{
	const struct store *store = with_one_trace();
	struct outcome outcome = shell(IN_DIR "echo junk > trace/0.etmtrace && " CTL "process");

	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "trace/0.etmtrace");
	assert_contains(outcome.err, "1 of 2 traces could not be converted");
	assert_int_equal(data_dir_instructions(store), 10);
	assert_string_equal(shell_ok(IN_DIR CTL "report > /dev/null && cat trace/held/0.etmtrace"),
			    "junk\n");
}

static void a_replaced_binary_is_refused_and_decoded_later(void **state)
{
	struct spinner *old = spinner_build(), *new = spinner_build();
	g_autofree char *symdir = scratch_dir();
	const struct store *store = data_dir_new();
	struct outcome outcome;

	data_dir_add(store, "alone", 1, old, NULL);
	data_dir_add(store, "both", 10, old, spinner, NULL);
	shell_ok("mv %s %s && cp %s %s", old->binary.path, symdir, new->binary.path,
		 old->binary.path);
	outcome = shell(CTL "process");
	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, old->binary.path);
	assert_contains(outcome.err, "--symdir");
	assert_string_equal(listing(), "output/both.data\ntrace/held/alone.etmtrace\n"
				       "trace/held/both.etmtrace\n");
	assert_int_equal(data_dir_instructions(store), 10);

	shell_ok(CTL "process --symdir %s", symdir);
	assert_string_equal(listing(), "output/alone.data\noutput/both.data\n");
	assert_int_equal(data_dir_instructions(store), 21);
}

static void a_retry_keeps_the_counts_of_a_binary_that_has_gone_since(void **state)
{
	const char *first, *second;
	struct spinner *a = spinner_build(), *b = spinner_build();
	const struct store *store = data_dir_new();

	first = a->binary.path;
	second = b->binary.path;
	data_dir_add(store, STEM, 10, a, b, NULL);
	shell_ok("mv %s %s.away && " CTL "process", first, first);
	shell_ok("mv %s.away %s && rm %s && " CTL "process", first, first, second);
	assert_int_equal(data_dir_instructions(store), 20);
}

static void a_report_is_named_and_laid_out_as_on_android(void **state)
{
	const struct store *store = with_one_trace();
	g_auto(GStrv) lines = g_strsplit(shell_ok("umask 0; " CTL "report"), "\n", -1);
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
	assert_int_equal(id[10] & 1, 1);

	assert_string_equal(shell_ok("unzip -tq %s >&2 && unzip -Z1 %s", path, path),
			    STEM ".data\nconfig.json\n");
	assert_string_equal(shell_ok("unzip -v %s | grep -c Defl", path), "2\n");
	start = g_strdup_printf(
		"{\"version\":1,\"node_id\":[%u,%u,%u,%u,%u,%u],\"build_fingerprint\":\"", id[10],
		id[11], id[12], id[13], id[14], id[15]);
	text = shell_ok("unzip -p %s config.json", path);
	assert_true(g_str_has_prefix(text, start));
	assert_true(g_str_has_suffix(text,
				     "\",\"collection_interval\":{\"secs\":600,\"nanos\":0},"
				     "\"sampling_period\":{\"secs\":0,\"nanos\":500000000},"
				     "\"binary_filter\":\"\",\"max_trace_limit\":536870912}"));
	assert_string_equal(shell_ok(IN_DIR "find . -perm /077"), "");
}

static void each_report_repeats_the_earlier_ones(void **state)
{
	const struct store *store = with_one_trace();
	g_autofree char *first = make_report(), *second = NULL;

	data_dir_add(store, "later", 5, spinner, NULL);
	second = make_report();
	assert_int_equal(file_instructions(first), 10);
	assert_int_equal(file_instructions(second), 15);
}

static void an_empty_report_is_a_failure_that_says_why(void **state)
{
	const struct store *store = data_dir_new();
	struct outcome outcome = shell(CTL "report");

	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "holds no profile");
	data_dir_add(store, STEM, 0, spinner, NULL);
	outcome = shell(CTL "report");
	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "decoded 0 branches");
	assert_int_equal(data_dir_count(store, REPORT_DIR, ""), 0);
}

static void reports_expire_by_the_time_in_their_names(void **state)
{
	const struct store *store = with_one_trace();
	g_autofree char *old = data_dir_add_report(store, time(NULL) - 14 * DAY - 60);
	g_autofree char *recent = data_dir_add_report(store, time(NULL) - 14 * DAY + 3600);
	g_autofree char *future = data_dir_add_report(store, time(NULL) + 7000 * DAY);

	shell_ok(IN_DIR "touch -d 2001-01-01 report/notes.zip %s && " CTL "report", recent);
	assert_false(store_has(store, old));
	assert_true(store_has(store, recent));
	assert_true(store_has(store, future));
	assert_true(store_has(store, "report/notes.zip"));
}

static void reset_removes_our_data_and_nothing_else(void **state)
{
	const struct store *store = with_one_trace();
	g_autofree char *filter = NULL;

	assert_int_equal(store_save_filter(store, "^/usr/"), 0);
	shell_ok(IN_DIR "touch trace/0.etmtrace output/notes report/notes.zip && " CTL "report");
	data_dir_add(store, "fresh", 1, spinner, NULL);
	assert_string_equal(shell_ok(CTL "reset"), "Reset done.\n");
	assert_string_equal(listing(), "output/notes\nreport/notes.zip\n");
	assert_int_equal(store_load_filter(store, &filter), 0);
	assert_string_equal(filter, "^/usr/");
}

static void folding_keeps_the_counts_and_not_the_size(void **state)
{
	const struct store *store = data_dir_new();
	struct process_counts counts = {};
	u64 sizes[30];

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		g_autoptr(GArray) files = NULL;

		data_dir_add(store, STEM, 1000, spinner, NULL);
		assert_int_equal(process_new_traces(store, default_load_options(), &counts), 0);
		assert_int_equal(process_fold_profiles(store, default_load_options()), 0);
		assert_int_equal(store_list(store, OUTPUT_DIR, "", &files), 0);
		assert_int_equal(files->len, 1);
		sizes[i] = store_files_size(files);
	}
	assert_int_equal(data_dir_instructions(store), 30000);
	/* Only the counts' varints grow. */
	assert_in_range(sizes[29], sizes[0], sizes[0] + 16);
}

static void folding_leaves_alone_what_may_yet_change_or_cannot_be_read(void **state)
{
	const struct store *store = with_one_trace();
	struct spinner *gone = spinner_build();

	data_dir_add(store, "whole", 1, spinner, NULL);
	data_dir_add(store, "partial", 100, spinner, gone, NULL);
	shell_ok(IN_DIR "rm %s && " CTL "process && echo junk > output/junk.data",
		 gone->binary.path);
	messages_reset();
	assert_int_equal(process_fold_profiles(store, default_load_options()), 0);
	assert_contains(messages(), "junk.data");
	assert_true(store_has(store, "output/partial.data"));
	shell_ok(IN_DIR "rm output/junk.data");
	assert_int_equal(data_dir_count(store, OUTPUT_DIR, PROFILE_SUFFIX), 2);
	assert_int_equal(data_dir_instructions(store), 111);
}

static void a_change_of_settings_deletes_nothing(void **state)
{
	const struct store *store = with_one_trace();
	struct settings settings = { 1, 1500, 50ULL << 30, "\"\\.\xff" };

	shell_ok(CTL "report");
	assert_int_equal(settings_save(store, &settings), 0);
	assert_string_equal(
		shell_ok(IN_DIR "jq -c '[.sampling_period[], .binary_filter, .max_trace_limit]' %s",
			 SETTINGS_FILE),
		"[1,500000000,\"\\\"\\\\.\uFFFD\",53687091200]\n");
	assert_int_equal(data_dir_instructions(store), 10);
	assert_int_equal(data_dir_count(store, REPORT_DIR, ""), 1);
}

/* The bytes are those that version 0.1 leaves when it dies after a commit. */
static void a_journal_is_finished_and_a_damaged_one_refused(void **state)
{
	static const char steps[] = "output/.staged\0output/a.data\0trace/" STEM ".etmtrace\0";
	static const char outside[] = "trace/../../x\0";
	const struct store *store = with_one_trace();

	assert_int_equal(store_stage(store, STAGED_PROFILE, "", 0), 0);
	assert_int_equal(store_write(store, "state/journal", steps, sizeof(steps)), 0);
	shell_ok(CTL "process");
	assert_string_equal(listing(), "output/a.data\n");

	assert_int_equal(store_write(store, "state/journal", outside, sizeof(outside)), 0);
	assert_contains(shell(CTL "process").err, "state/journal is damaged");
}

static void commands_side_by_side_count_each_trace_once(void **state)
{
	const struct store *store = data_dir_new();

	for (int i = 0; i < 12; i++) {
		g_autofree char *stem = g_strdup_printf("%d", i);

		data_dir_add(store, stem, 1 << i, spinner, NULL);
	}
	shell_ok("printf '%%s\\n' process report process report | xargs -P 4 -n 1 " CTL);
	assert_int_equal(data_dir_instructions(store), (1 << 12) - 1);
	assert_int_equal(data_dir_count(store, REPORT_DIR, ""), 2);
}

static void an_unusable_directory_is_named(void **state)
{
	struct outcome outcome = shell(CTL "--data-dir /dev/null/data process");

	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "cannot use the data directory /dev/null/data");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_trace_becomes_the_profile_of_its_name),
		cmocka_unit_test(a_failed_conversion_keeps_its_trace_and_stops_no_other),
		cmocka_unit_test(a_replaced_binary_is_refused_and_decoded_later),
		cmocka_unit_test(a_retry_keeps_the_counts_of_a_binary_that_has_gone_since),
		cmocka_unit_test(a_report_is_named_and_laid_out_as_on_android),
		cmocka_unit_test(each_report_repeats_the_earlier_ones),
		cmocka_unit_test(an_empty_report_is_a_failure_that_says_why),
		cmocka_unit_test(reports_expire_by_the_time_in_their_names),
		cmocka_unit_test(reset_removes_our_data_and_nothing_else),
		cmocka_unit_test(folding_keeps_the_counts_and_not_the_size),
		cmocka_unit_test(folding_leaves_alone_what_may_yet_change_or_cannot_be_read),
		cmocka_unit_test(a_change_of_settings_deletes_nothing),
		cmocka_unit_test(a_journal_is_finished_and_a_damaged_one_refused),
		cmocka_unit_test(commands_side_by_side_count_each_trace_once),
		cmocka_unit_test(an_unusable_directory_is_named),
	};

	spinner = spinner_build();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
