// SPDX-License-Identifier: GPL-2.0
// board:
// more board: --trbe
// slow board: --el2 --sinks 2
/* Tests --calls on programs whose stacks are known by construction, and the flight recorder. */
#include "board_options.h"
#include "harness.h"

#define RECORD CTL, "record", "--file-write-period", "100", "-o", "trace"
/* On an ETR, the counts leave out the start of each window, and a busy host makes more windows. */
#define ONE_WINDOW "--file-write-period=10m"
/* A debug kernel copies so slowly that a smaller sink would wrap. */
#define NO_WRAPS NO_TRIGGERS " sink_buffer_size=16M"

static const char *replace(const char *text, const char *pattern, const char *replacement)
{
	return g_regex_replace(g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL), text, -1, 0,
			       replacement, 0, NULL);
}

/*
 * Returns the sorted stacks of @input that end in mark(), without the frames of the C library. Checks
 * that all the stacks together have the instructions of the flat profile.
 */
static const char *marked_stacks(const char *input)
{
	const char *text = run_ok(CTL, "inject", "--calls", "--output", "folded", "-o", "-", input);
	u64 sum = 0;

	for (char **line = g_strsplit(text, "\n", -1); *line && **line; line++)
		sum += strtoull(strrchr(*line, ' '), NULL, 10);
	if (sum != json_u64(run_json(CTL, "summary", "--json", input), "instructions"))
		fail_case("the stacks have %" PRIu64 " instructions, unlike the flat profile", sum);
	text = replace(text, "^(?!.*;mark \\d+$).*\n", "");
	text = replace(text, ";(?!t_|main;|mark |guard|\\[(SIG|unknown|missing))[^;\n]*", "");
	return run_ok("sort", with_env("LC_ALL", "C"), stdin_text(replace(text, "^\\w+;", "")));
}

static const char *stacks_of_calls(unsigned int count)
{
	return replace("main;t_calls;mark N\n"
		       "main;t_calls;t_has_inlined;t_inlined;mark N\n"
		       "main;t_calls;t_leaf;mark N\n"
		       "main;t_calls;t_recurse;t_recurse;mark N\n"
		       "main;t_calls;t_sort;t_compare;mark N\n",
		       "N", argf("%u", count));
}

/* A TRBE's trace has no order between CPUs without timestamps, and any thread may be migrated. */
static void load_module_for_exact_stacks(void)
{
	load_module(board_has("--trbe") ? NO_WRAPS " timestamps=1" : NO_WRAPS);
}

TEST(stacks_are_exact_through_jumps_and_exceptions)
{
	load_module_for_exact_stacks();
	run_ok(RECORD, ONE_WINDOW, "--", "nested", "calls", "10");
	EXPECT_STREQ(stacks_of_calls(10), marked_stacks("trace"));

	run_ok(RECORD, ONE_WINDOW, "--", "throwing");
	EXPECT_STREQ(
		"main;mark 3\n"
		"main;t_recurse;t_recurse;mark 3\n"
		"main;t_recurse;t_recurse;t_recurse;t_recurse;t_rethrow;mark 3\n"
		"main;t_recurse;t_recurse;t_recurse;t_recurse;t_rethrow;t_clean_up;guard::~guard();mark 3\n",
		marked_stacks("trace"));
}

TEST(stacks_go_through_a_filtered_library_and_into_a_report)
{
	load_module(NO_WRAPS " sampling_period=600000");
	run_ok(CTL, "filter", "/nested$");
	set_knob("flush_period", "0");
	set_knob("timestamps", "1");
	set_knob("exec_trace_freq", "100");
	run_ok("nested", "calls", "10");
	end_exec_window();
	run_ok(CTL, "report", "--calls");
	EXPECT_STREQ(replace(replace(stacks_of_calls(10), "^", "[missing code];"), "t_compare",
			     "[missing code];t_compare"),
		     marked_stacks(only_file(DATA_DIR "/report/*.zip")));
}

/* The ETR does not count the start of a window, so the recording here is one window. */
TEST(stacks_are_exact_through_signals_and_migrations)
{
	const char *migrations = "main;t_migrate;t_thread;t_left;t_shared;t_move;mark 10\n"
				 "main;t_migrate;t_thread;t_right;t_shared;t_move;mark 20\n"
				 "t_thread;t_left;t_shared;t_move;mark 10\n"
				 "t_thread;t_right;t_shared;t_move;mark 20\n";

	load_module_for_exact_stacks();
	run_ok(RECORD, ONE_WINDOW, "--", "nested", "signals", "10");
	EXPECT_STREQ("main;t_signals;mark 1\n"
		     "main;t_signals;t_escape;mark 10\n"
		     "main;t_signals;t_raise;[SIGUSR1];t_handler;[SIGUSR2];t_handler;mark 10\n"
		     "main;t_signals;t_raise;[SIGUSR1];t_handler;mark 10\n"
		     "main;t_signals;t_raise;mark 10\n"
		     "main;t_signals;t_spin;[SIGALRM];t_handler;mark 1\n"
		     "main;t_signals;t_spin;mark 1\n",
		     marked_stacks("trace"));

	run_ok(RECORD, ONE_WINDOW, "--timestamps", "--", "nested", "migrate", "10");
	EXPECT_STREQ(migrations, marked_stacks("trace"));
	if (board_has("--trbe"))
		return;
	run_ok(RECORD, ONE_WINDOW, "--", "nested", "migrate", "10");
	EXPECT_STREQ(migrations, marked_stacks("trace"));
}

TEST(slow_call_has_its_real_time_across_copies_and_windows)
{
	const char *query =
		"WITH RECURSIVE request AS (SELECT * FROM calls "
		"WHERE function = 't_request' AND caller = 't_slow' AND complete), "
		"inside AS (SELECT * FROM request UNION ALL "
		"SELECT calls.* FROM calls JOIN inside ON calls.parent_id = inside.id) "
		"SELECT count(*), sum(start), sum(duration), "
		"(SELECT sum(duration) FROM inside WHERE function = '[off CPU]') FROM request";
	s64 start, duration, found[4];
	char *end;

	load_module(NO_WRAPS);
	start = strtoll(run_ok(RECORD, "--timestamps", "--", "nested", "slow", "100"), &end, 10);
	duration = strtoll(end, NULL, 10);
	EXPECT_LT(2, get_stat("windows_record"));
	end = (char *)last_line(
		run_ok(CTL, "query", words("--calls --csv --min-duration 900ms trace"), query));
	for (size_t i = 0; i < ARRAY_SIZE(found); i++)
		found[i] = strtoll(end + !!i, &end, 10);
	EXPECT_EQ(1, found[0]);
	EXPECT_GT(duration / 20, llabs(found[1] - start));
	EXPECT_GT(duration / 20, llabs(found[2] - duration));
	/* The request sleeps for 1.2 s, in a function whose name depends on the C library. */
	EXPECT_LT(900 * NSEC_PER_MSEC, found[3]);
}

TEST(flight_recorder_has_the_calls_before_a_crash)
{
	const char *calls;

	/* A full TRBE loses the latest trace, so half of its buffer must hold all of this program's. */
	load_module(board_has("--trbe") ? NO_TRIGGERS " sink_buffer_size=64M" : NO_WRAPS);
	run_ok(RECORD, "--last", "64K", "--", "nested", "crash", "10000000");
	EXPECT_LT(100 * (64 << 10), get_stat("bytes_delivered"));
	EXPECT_GE(2 * (64 << 10), file_size("trace"));
	assert_intact("trace");
	run_ok(CTL, "inject", "--output", "call-trace", "-o", "calls", "trace");
	calls = replace(run_ok("tail", "-n", "4", "calls"), "^ *\\d+ +\\d+ | +(?= )", "");
	EXPECT_STREQ("return t_work -> t_crash\n"
		     "call t_crash -> t_last_words\n"
		     "call t_last_words -> t_store\n"
		     "killed SIGSEGV in t_store\n",
		     calls);
}

TEST(flight_recorder_writes_only_when_asked)
{
	struct job *program = start_job("nested", "calls", "2000000000"), *recorder;

	load_module(NO_WRAPS);
	recorder = start_job(RECORD, "--last", "64K", "-p", argf("%d", program->pid));
	wait_until(get_stat("windows_record") > 2);
	EXPECT_EQ(0, file_size("trace"));
	for (int i = 1; i <= 2; i++) {
		kill(recorder->pid, SIGUSR2);
		wait_until(file_exists(argf("trace.%06d", i)));
	}
	finish_job(program, SIGTERM);
	assert_contains(assert_job_succeeds(recorder, 0).out, "Wrote trace.000002");
	assert_intact("trace.000001");
	run_ok(CTL, "inject", "--output", "call-trace", "-o", "calls", "trace");
	assert_contains(run_ok("tail", "-n", "1", "calls"), "SIGTERM in ");
}

TEST_HARNESS_MAIN
