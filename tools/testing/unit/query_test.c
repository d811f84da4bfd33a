// SPDX-License-Identifier: GPL-2.0
/* Tests "query": its tables, its output styles, its scripts, and the examples in the manual. */
#include "commands.h"
#include "files.h"
#include "scenario.h"
#include "text.h"

#include "support.h"

#define MANUAL "Documentation/query.md"
/* The name of the scenario's thread 200, as CSV quotes it. */
#define BETA "\"b'e\"\"t,a\033\""

static char *dir;

static int make_scenario(void **state)
{
	dir = scenario_make(FLAW_NONE);
	return 0;
}

static int free_scenario(void **state)
{
	g_free(dir);
	return 0;
}

static struct outcome run_sql(const char *options, const char *sql)
{
	return run(in_dir(dir), QUERY, words(options), stdin_text(sql));
}

static void assert_rows(const char *options, const char *sql, const char *expected)
{
	struct outcome outcome = run_sql(options, sql);

	assert_string_equal(outcome.err, "");
	assert_int_equal(outcome.status, 0);
	assert_string_equal(outcome.out, expected);
}

static void the_manuals_examples_give_the_expected_rows(void **state)
{
	static const char *const expected[] = {
		"tid,name,instructions\n100,alpha,600\n200," BETA ",100\n",
		"trigger,pid,instructions\nexec,100,300\nexec,200,100\nperiodic,100,300\n",
		"name,binary,percent\nspin,loops,85.7\ntick,loops,14.3\n",
		"name,size\nidle,4\n",
		"name,branch,executed,percent_taken\nspin,410008,200,100\ntick,410010,50,100\n",
		"caller,callee,calls\nspin,spin,200\ntick,tick,50\n",
		("number,trigger,cause,at_ms,ms\n1,exec,sink_wraps,0.0,100.0\n"
		 "2,periodic,ring_drops,0.0,50.0\n"),
	};
	g_auto(GStrv) blocks = g_strsplit(read_file(".", MANUAL), "```sql\n", -1);

	assert_int_equal(g_strv_length(blocks), 1 + ARRAY_SIZE(expected));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		*strstr(blocks[i + 1], "```") = '\0';
		assert_rows("trace --csv", blocks[i + 1], expected[i]);
	}
}

static void the_manual_lists_every_column(void **state)
{
	const char *manual = read_file(".", MANUAL);
	g_auto(GStrv) columns = g_strsplit(
		run_sql("trace --csv",
			"SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c")
			.out,
		"\n", -1);

	assert_true(g_strv_length(columns) > 50);
	for (char **column = columns + 1; **column; column++) {
		g_auto(GStrv) names = g_strsplit(*column, ",", 2);

		if (!*extract(manual, argf("^\\| `%s` \\|.*\\|.*`%s`", names[0], names[1])))
			fail_msg(MANUAL " does not list the column %s of %s", names[1], names[0]);
	}
}

/* Returns a sorted "CAUSE,COUNT" line for each kind of loss that "summary" reports. */
static const char *losses_in_summary(void)
{
	g_autoptr(json_t) summary = parse_json(run_ok(in_dir(dir), SUMMARY, "--json", "trace"));
	json_t *lost = json_object_get(summary, "lost");
	const char *cause, *lines = "";
	json_t *count;

	assert_non_null(lost);
	json_object_foreach(lost, cause, count)
	{
		if (json_integer_value(count) > 0)
			lines = argf("%s%s,%lld\n", lines, cause, json_integer_value(count));
	}
	return sort_lines(lines);
}

static void tables_agree_with_summary(void **state)
{
	static const char *const tables[] = { "windows",	 "processes", "threads", "binaries",
					      "window_binaries", "functions", "ranges" };

	assert_rows("trace --csv",
		    "SELECT cause, sum(count) AS n FROM losses GROUP BY 1 ORDER BY 1",
		    argf("cause,n\n%s", losses_in_summary()));
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		assert_prints("n\n1400\n", in_dir(dir), QUERY, "trace,trace", "--csv",
			      argf("SELECT sum(instructions) AS n FROM %s", tables[i]));
}

static void a_stored_profile_is_one_row_of_windows(void **state)
{
	run_ok(in_dir(dir), INJECT, words("-i trace --output branch-list -o profile"));
	assert_rows("profile --csv", "SELECT kind, trigger, instructions, duration_ns FROM windows",
		    "kind,trigger,instructions,duration_ns\nprofile,,700,1000000000\n");
}

static void table_json_and_csv_output_escape_their_values(void **state)
{
	static const char sql[] =
		"SELECT name, tid, NULL AS tid, 0.5 AS '\xe6\x97\xa5' FROM threads WHERE window_id = 1 AND pid ORDER BY 2";

	assert_rows("trace", sql,
		    "name         tid  tid    \xe6\x97\xa5\n"
		    "-----------  ---  ----  ---\n"
		    "alpha        100  NULL  0.5\n"
		    "b'e\"t,a\\x1b  200  NULL  0.5\n");
	assert_rows(
		"trace --json", sql,
		"[{\"name\": \"alpha\", \"tid\": 100, \"tid:1\": null, \"\\u65E5\": 0.5},\n"
		" {\"name\": \"b'e\\\"t,a\\u001B\", \"tid\": 200, \"tid:1\": null, \"\\u65E5\": 0.5}]\n");
	assert_rows("trace --json", "SELECT 1 WHERE 0", "[]\n");
	assert_rows("trace --csv", "SELECT '' AS a, NULL AS b, char(10) AS c",
		    "a,b,c\n\"\",,\"\n\"\n");
}

static void scripts_run_until_quit_or_the_first_error(void **state)
{
	struct outcome outcome;

	assert_rows(
		"trace",
		"\xef\xbb\xbf-- saved on Windows; twice\r\n\r\n.MODE csv\r\n"
		"CREATE TABLE t (a); INSERT INTO t\r\nVALUES (';\n.quit');\r\n"
		"/* and\r\nthen; */\r\n.schema t\r\nselect length(a) n from t;\r\n.quit\r\nnonsense;",
		"CREATE TABLE t (a);\nn\n7\n");
	outcome = run_sql("trace --csv", "SELECT 1;\nSELECT absent FROM threads;\nSELECT 3;\n");
	assert_int_equal(outcome.status, 1);
	assert_string_equal(outcome.out, "1\n1\n");
	assert_contains(outcome.err, "no such column: absent");
	run_ok(in_dir(dir), "iconv", "-t", "UTF-16", stdin_text("SELECT 1;\n"), stdout_to("wide"));
	assert_exits(1, "UTF-16", in_dir(dir), QUERY, "trace", stdin_from("wide"));
	assert_exits(1, "absent: No such file", QUERY, "absent", "SELECT 1");
	assert_exits(2, "choose one", QUERY, "--csv", "--json", "absent");
}

static void sqlite3_reads_a_saved_database(void **state)
{
	assert_prints("", in_dir(dir), QUERY, "trace", "-o", "saved");
	assert_prints("700\n", in_dir(dir), "sqlite3", "saved",
		      "SELECT sum(instructions) FROM processes");
	assert_exits(1, "would be overwritten", in_dir(dir), QUERY, "trace", "-o", "trace");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_manuals_examples_give_the_expected_rows),
		cmocka_unit_test(the_manual_lists_every_column),
		cmocka_unit_test(tables_agree_with_summary),
		cmocka_unit_test(a_stored_profile_is_one_row_of_windows),
		cmocka_unit_test(table_json_and_csv_output_escape_their_values),
		cmocka_unit_test(scripts_run_until_quit_or_the_first_error),
		cmocka_unit_test(sqlite3_reads_a_saved_database),
	};

	return cmocka_run_group_tests(tests, make_scenario, free_scenario);
}
