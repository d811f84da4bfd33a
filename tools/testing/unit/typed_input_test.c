// SPDX-License-Identifier: GPL-2.0
/* Lists, regexes and SQL as people type them, and as they get them wrong. */
#include "commands.h"
#include "files.h"
#include "regex/dfa.h"
#include "text.h"

#include "support.h"

#define PROFILE FIXTURES "/profile-v1.data"
#define TO_NOWHERE words("--output branch-list -o /dev/null")

static void lists_have_comments_and_limits(void **state)
{
	g_autofree char *dir = scratch_dir(), *profile = g_canonicalize_filename(PROFILE, NULL);

	copy_file(dir, profile, "#odd.data");
	make_dir(dir, "empty");
	write_text(dir, "list",
		   argf("# missing\r\n%s # missing too\r\n\r\n#odd.data\r\nempty\r\n", profile));
	assert_contains(run_ok(in_dir(dir), SUMMARY, "--json", "@list"), "\"inputs\": 2,");
	assert_exits(1, "there is no input", in_dir(dir), SUMMARY, "empty");
	assert_exits(1, "the file is binary", SUMMARY, "@/dev/zero");
	assert_exits(1, "it is binary", QUERY, PROFILE, stdin_from("/dev/zero"));
}

static void regexes_keep_their_meaning_or_are_refused(void **state)
{
	static const char *const accepted[] = { "\\bx\\w+\\s?|.", "(a)\\1|.", "[\\d]|.",
						"[][:digit:](]{1,200}|.", "a**|\\." };
	static const char *const refused[][2] = {
		{ "worker\\d+", "write [0-9]" },
		{ "a\\tb", "would be ignored" },
		{ "[:digit:]", "two brackets" },
		{ "((a{255}){255}){255}", "written out" },
		{ "((((((((((((((a+)+)+)+)+)+)+)+)+)+)+)+)+)+)+", "written out" },
		{ "a{99999999999999999999999}", "written out" },
	};
	g_autofree char *deep = g_strnfill(101, '(');

	for (size_t i = 0; i < ARRAY_SIZE(accepted); i++)
		run_ok(INJECT, PROFILE, TO_NOWHERE, "--binary", accepted[i]);
	for (size_t i = 0; i < ARRAY_SIZE(refused); i++)
		assert_exits(2, refused[i][1], INJECT, PROFILE, TO_NOWHERE, "--binary",
			     refused[i][0]);
	assert_exits(2, "nest only", INJECT, PROFILE, TO_NOWHERE, "--exclude-process-name", deep);
}

static void advice_on_a_filter_fits_it(void **state)
{
	struct dfa dfa;

	for (int is_anchored = 0; is_anchored <= 1; is_anchored++) {
		messages_reset();
		assert_int_equal(dfa_compile(&dfa, is_anchored ? "^.*a.{20}$" : "a.{20}$"), -E2BIG);
		dfa_release(&dfa);
		assert_int_equal(!strstr(messages(), "anchor"), is_anchored);
	}
}

static void csv_has_no_formulas(void **state)
{
	assert_prints("'=a,b,c,d\n'=1+1,-1,'-1,\"' @x,y\"\n", QUERY, "--csv", PROFILE,
		      "SELECT '=1+1' AS \"=a\", -1 AS b, '-1' AS c, ' @x,y' AS d");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_have_comments_and_limits),
		cmocka_unit_test(regexes_keep_their_meaning_or_are_refused),
		cmocka_unit_test(advice_on_a_filter_fits_it),
		cmocka_unit_test(csv_has_no_formulas),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
