// SPDX-License-Identifier: GPL-2.0
/* Checks that the help, and other text that GLib generates, is readable in any locale. */
#include <sys/wait.h>

#include "support.h"

#define E_ACUTE "\u00e9"
#define IN_CURLY_QUOTES(text) "\u201c" text "\u201d"

#define ASCII_LOCALE "C"
#define UTF8_LOCALE "C.UTF-8"

static const char *const locales[] = { ASCII_LOCALE, UTF8_LOCALE };

/* What the last call of run_in_locale() printed. */
static char *out, *err;

/* Runs profcollectctl with LC_ALL set to @locale, and returns its exit status. */
#define run_in_locale(locale, ...) \
	spawn_in_locale(locale, (const char *[]){ getenv("PROFCOLLECTCTL"), __VA_ARGS__, NULL })

static int spawn_in_locale(const char *locale, const char **argv)
{
	g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", locale, true);
	int status;

	g_clear_pointer(&out, g_free);
	g_clear_pointer(&err, g_free);
	if (!g_spawn_sync(NULL, (char **)argv, environment, 0, NULL, NULL, &out, &err, &status,
			  NULL))
		fail_msg("cannot run $PROFCOLLECTCTL");
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

/* GLib prints "?" in place of a character that it cannot convert. */
static void assert_plain_ascii(const char *text)
{
	if (!g_str_is_ascii(text) || strchr(text, '?'))
		fail_msg("expected ASCII with no question mark:\n%s", text);
}

/* Returns the names of the commands in @overview, which lists each on an indented line. */
static GPtrArray *command_names(const char *overview)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	for (const char *line = overview; (line = strstr(line, "\n  "));) {
		line += strlen("\n  ");
		g_ptr_array_add(names, g_strndup(line, strcspn(line, " ")));
	}
	return names;
}

static void check_help_of_all_commands(const char *locale)
{
	g_autoptr(GPtrArray) names = NULL;

	assert_int_equal(run_in_locale(locale, "help"), 0);
	assert_plain_ascii(out);
	names = command_names(out);
	assert_true(names->len >= 18);

	for (guint i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		g_autofree char *usage = g_strdup_printf("profcollectctl %s [OPTION...]", name);

		assert_int_equal(run_in_locale(locale, name, "--help"), 0);
		assert_plain_ascii(out);
		assert_contains(out, usage);
		assert_contains(out, "--data-dir=DIR");
		assert_string_equal(err, "");
	}
}

static void test_every_help_text_is_plain_ascii(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(locales); i++)
		check_help_of_all_commands(locales[i]);
}

static void test_glib_errors_use_quotes_that_the_locale_can_show(void **state)
{
	assert_int_equal(run_in_locale(ASCII_LOCALE, "summary", "-j", "many", "input"), 2);
	assert_plain_ascii(err);
	assert_contains(err, "'many'");
	assert_int_equal(run_in_locale(ASCII_LOCALE, "query", "@/absent/list"), 1);
	assert_plain_ascii(err);
	assert_contains(err, "'/absent/list'");

	assert_int_equal(run_in_locale(UTF8_LOCALE, "summary", "-j", "many", "input"), 2);
	assert_contains(err, IN_CURLY_QUOTES("many"));
}

static void test_sizes_are_plain_ascii(void **state)
{
	g_autofree char *dir = scratch_dir();
	g_autofree char *trace_dir = g_build_filename(dir, "trace", NULL);
	g_autofree char *trace = g_build_filename(trace_dir, "a.etmtrace", NULL);
	static const char contents[1536];

	assert_int_equal(g_mkdir_with_parents(trace_dir, 0700), 0);
	assert_true(g_file_set_contents(trace, contents, sizeof(contents), NULL));
	for (size_t i = 0; i < ARRAY_SIZE(locales); i++) {
		/* The exit status depends on whether this machine has the module. */
		run_in_locale(locales[i], "status", "--data-dir", dir);
		assert_contains(out, "1 (1.5 KiB)\n");
	}
}

static void test_messages_quote_arguments_unchanged(void **state)
{
	static const char path[] = "/absent/" E_ACUTE IN_CURLY_QUOTES("a\u00a0b\u2026");

	for (size_t i = 0; i < ARRAY_SIZE(locales); i++) {
		assert_int_equal(run_in_locale(locales[i], "summary", path), 1);
		assert_contains(err, path);
		assert_int_equal(run_in_locale(locales[i], "record", "-d", E_ACUTE), 2);
		assert_contains(err, "not '" E_ACUTE "'");
		assert_int_equal(run_in_locale(locales[i], "summary", "--decoder", E_ACUTE, "a"),
				 2);
		assert_contains(err, "not '" E_ACUTE "'");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_help_text_is_plain_ascii),
		cmocka_unit_test(test_glib_errors_use_quotes_that_the_locale_can_show),
		cmocka_unit_test(test_sizes_are_plain_ascii),
		cmocka_unit_test(test_messages_quote_arguments_unchanged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
