// SPDX-License-Identifier: GPL-2.0
/* Tests the parser of Perfetto's text configuration, and the options of the recording commands. */
#include "input/trace_config.h"

#include "commands.h"

#include "support.h"

static int parse(const char *text, struct trace_config *config)
{
	messages_reset();
	return trace_config_parse("test.cfg", text, strlen(text), config);
}

static void line_endings_spacing_and_case_do_not_matter(void **state)
{
	/* Each command rewrites the file as some editor might have saved it. */
	const char *const edits[] = {
		args("cat"),
		args("sed", "s/$/\\r/"),
		args("sed", "1s/^/\\xef\\xbb\\xbf/"),
		args("sed", "G; s/  /\\t/g"),
		args("head", "-c", "-1"),
		args("sed", "s/duration_ms/DURATION_MS/; s/true/True/"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(edits); i++) {
		struct trace_config config;
		const GPtrArray *names;

		assert_int_equal(parse(run_ok(edits[i], FIXTURES "/sampling.cfg"), &config), 0);
		assert_string_equal(messages(), "");
		assert_int_equal(config.duration_ms, 60000);
		assert_int_equal(config.file_write_period_ms, 2500);
		assert_int_equal(config.max_file_size_bytes, 1 << 20);
		assert_int_equal(config.frequency, 250);
		assert_true(config.samples && !config.selection.omit_kernel_frames);
		names = config.selection.wanted.names;
		assert_int_equal(names->len, 3);
		assert_string_equal(names->pdata[0], "com.example.a, b");
		assert_string_equal(names->pdata[1], "surface*");
		assert_int_equal(g_array_index(config.selection.excluded.pids, u32, 0), 1);
		trace_config_clear(&config);
	}
}

static void unsupported_fields_get_a_warning(void **state)
{
	struct trace_config config;

	assert_int_equal(
		parse("buffers { size_kb: 2048 }\nduration_m: 5\n"
		      "data_sources { config { name: \"linux.ftrace\" } }\nincremental_state_config {}",
		      &config),
		0);
	assert_contains(messages(), "test.cfg:1: buffers.size_kb is not supported");
	assert_contains(messages(), "test.cfg:2: duration_m is not supported");
	assert_contains(messages(), "test.cfg:3: data_sources.config.name: linux.ftrace is not");
	assert_contains(messages(), "test.cfg:4: incremental_state_config is not");
	trace_config_clear(&config);
}

static void invalid_configurations_are_refused_with_the_cause(void **state)
{
	g_autofree char *opens = g_strnfill(200, '{'), *deep = NULL;
	g_auto(GStrv) parts = g_strsplit(opens, "{", -1);
	const char *const cases[][2] = {
		{ "\nduration_ms: -5", "test.cfg:2: duration_ms takes a whole number" },
		{ "duration_ms: 1.5", "takes a whole number" },
		{ "duration_ms: 99999999999999999999", "takes a whole number" },
		{ "duration_ms { }", "takes a whole number" },
		{ "write_into_file: yes", "takes true or false" },
		{ "output_path: \"unfinished", "takes a name in quotes" },
		{ "buffers {", "ends before a closing }" },
		{ "}", "expected the name of a field" },
		{ "a: [1, 2", "lacks its ]" },
		{ "\x0a\x03\x08\x80\x10", "binary TraceConfig" },
		{ deep = g_strjoinv("a{", parts), "nested more than 32 deep" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct trace_config config;

		assert_int_not_equal(parse(cases[i][0], &config), 0);
		assert_contains(messages(), cases[i][1]);
		trace_config_clear(&config);
	}
	assert_exits(1, "at most 1048576 bytes", script("with-endless-input"), "#", CTL, "record",
		     "-c", "-");
}

static void invalid_options_are_usage_errors(void **state)
{
	static const char *const cases[][2] = {
		{ "record --file-write-period 99", "at least 100 ms" },
		{ "record --max-file-size 10MB", "takes a size" },
		{ "record --max-file-size 99999999999G", "takes a size" },
		{ "record --max-file-size 12", "at least 1024 bytes" },
		{ "record --duration soon", "takes a time" },
		{ "record --keep 3", "--keep needs --rotate" },
		{ "record -o - --rotate 1M", "need a file" },
		{ "record --provider pt", "etm or sampling" },
		{ "profile -f 0", "whole number from 1" },
		{ "profile -f 10001", "at most 10000 Hz" },
		{ "profile -p", "-p needs -n" },
		{ "list tracepoints", "expected hw, sw or etm" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_exits(2, cases[i][1], CTL, words(cases[i][0]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(line_endings_spacing_and_case_do_not_matter),
		cmocka_unit_test(unsupported_fields_get_a_warning),
		cmocka_unit_test(invalid_configurations_are_refused_with_the_cause),
		cmocka_unit_test(invalid_options_are_usage_errors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
