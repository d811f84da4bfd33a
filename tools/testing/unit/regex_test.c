// SPDX-License-Identifier: GPL-2.0
/* Tests the filter's regex compiler, mostly by comparing the DFA with glibc's regexec(). */
#include <regex.h>

#include "regex/dfa.h"
#include "regex/syntax.h"
#include "regex_cases.h"

#include "support.h"

/* Compares the DFA with regexec() on @paths paths from @new_path. Returns the number of matches. */
static int compare_with_regexec(const char *regex, GRand *rand, char *(*new_path)(GRand *),
				int paths)
{
	regex_t reference;
	struct dfa dfa;
	int matched = 0;

	messages_reset();
	if (regcomp(&reference, regex, REG_EXTENDED | REG_NOSUB) || dfa_compile(&dfa, regex))
		fail_msg("cannot compile '%s': %s", regex, messages());
	while (paths--) {
		g_autofree char *path = new_path(rand);
		bool expected = !regexec(&reference, path, 0, NULL, 0);

		if (dfa_matches(&dfa, path) != expected)
			fail_msg("'%s' on '%s': regexec says %d", regex, path, expected);
		matched += expected;
	}
	dfa_release(&dfa);
	regfree(&reference);
	return matched;
}

static bool regex_matches(const char *regex, const char *path)
{
	struct dfa dfa;
	bool verdict;

	messages_reset();
	if (dfa_compile(&dfa, regex))
		fail_msg("cannot compile '%s': %s", regex, messages());
	verdict = dfa_matches(&dfa, path);
	dfa_release(&dfa);
	return verdict;
}

static void expect_refusal(const char *regex, int err, const char *cause)
{
	struct dfa dfa;

	messages_reset();
	if (dfa_compile(&dfa, regex) != -err)
		fail_msg("'%.60s' did not fail with %s: %s", regex, g_strerror(err), messages());
	assert_contains(messages(), cause);
	dfa_release(&dfa);
}

static void random_regexes_agree_with_regexec(void **state)
{
	const int regexes = 3000, paths = 50;
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	int matched = 0;

	for (int i = 0; i < regexes; i++) {
		g_autofree char *regex = random_regex(rand);

		matched += compare_with_regexec(regex, rand, random_path, paths);
	}
	assert_in_range(matched, regexes * paths / 4, regexes * paths * 3 / 4);
}

static void android_filters_agree_with_regexec(void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(2);

	assert_in_range(compare_with_regexec(ANDROID_14_FILTER, rand, random_android_path, 20000),
			200, 10000);
	assert_in_range(compare_with_regexec(ANDROID_15_FILTER, rand, random_android_path, 20000),
			200, 10000);
}

/* regcomp() must accept every regex that dfa_compile() accepts, and match the same paths. */
static void random_tokens_agree_with_regcomp(void **state)
{
	static const char *const tokens[] = {
		"a", "b",  "/",		"0",  ".",  "-",     "-",     "[", "[", "]",
		"]", "[^", "(",		")",  "|",  "*",     "?",     "{", "}", ",",
		"2", "\\", "[:alpha:]", "[.", ".]", "[=a=]", "[.a.]", ":", "^", "$",
	};
	g_autoptr(GRand) rand = g_rand_new_with_seed(3);
	int accepted = 0;

	for (int i = 0; i < 30000; i++) {
		g_autoptr(GString) regex = g_string_new(NULL);
		struct dfa dfa;

		for (int n = g_rand_int_range(rand, 1, 8); n; n--)
			g_string_append(regex,
					tokens[g_rand_int_range(rand, 0, ARRAY_SIZE(tokens))]);
		messages_reset();
		if (!dfa_compile(&dfa, regex->str)) {
			compare_with_regexec(regex->str, rand, random_path, 10);
			accepted++;
		}
		dfa_release(&dfa);
	}
	assert_in_range(accepted, 5000, 25000);
}

static char *random_byte(GRand *rand)
{
	return g_strnfill(1, g_rand_int_range(rand, 1, 256));
}

static void classes_agree_with_regexec(void **state)
{
	static const char *const classes[] = {
		"[[:alnum:]]", "[[:alpha:]]", "[[:blank:]]", "[[:cntrl:]]",
		"[[:digit:]]", "[[:graph:]]", "[[:lower:]]", "[[:print:]]",
		"[[:punct:]]", "[[:space:]]", "[[:upper:]]", "[[:xdigit:]]",
		"\\w",	       "\\W",	      "\\s",	     "\\S",
		".",	       "[^a]",	      "[\\\\]",
	};
	g_autoptr(GRand) rand = g_rand_new_with_seed(4);

	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		assert_true(compare_with_regexec(classes[i], rand, random_byte, 4000));
}

/* glibc departs from POSIX in these cases, so regexec() cannot be the reference. */
static void anchors_match_only_at_the_ends(void **state)
{
	assert_false(regex_matches("^(^a){2}$", "aa"));
	assert_false(regex_matches("^(^a)+$", "aa"));
	assert_false(regex_matches("(a$){2}", "aa"));
	assert_true(regex_matches("(^a|b){2}$", "ab"));
	assert_true(regex_matches("(^|a){3}b", "ab"));
	assert_false(regex_matches(".^b", "a\nb"));
	assert_false(regex_matches("a$.", "a\nb"));
	assert_true(regex_matches("^a.b$", "a\nb"));
}

static void errors_give_the_cause_and_the_position(void **state)
{
	static const char *const cases[][2] = {
		{ "ab(c", "byte 3, '(c': ( is never closed" },
		{ "a[bc", "byte 2, '[bc': [ is never closed" },
		{ "*.so", "byte 1, '*.so': * has nothing to repeat" },
		{ "^+", "byte 2, '+': + has nothing to repeat" },
		{ "a\\", "a backslash ends" },
		{ "a{", "expected {N}" },
		{ "a{}", "expected {N}" },
		{ "a{3,2}", "interval runs backwards" },
		{ "[z-a]", "range runs backwards" },
		{ "[a-c-e]", "range cannot start" },
		{ "[a-[:digit:]]", "class cannot end a range" },
		{ "[[:word:]]", "unknown character class" },
		{ "[[.ab.]]", "expected one byte" },
		{ "[:digit:]", "needs two brackets" },
		{ "(a)\\1", "byte 4, '\\1': back-references" },
		{ "\\bsh", "word boundaries" },
		{ "\\<sh", "word boundaries" },
		{ "\\`sh", "buffer anchors" },
		{ "lib\\d+", "byte 4, '\\d+': \\d and \\D are not POSIX: write [0-9]" },
		{ "\\x41", "escape is not POSIX" },
		{ "[\\w.]", "escapes nothing between brackets" },
		{ "[a\\-z]", "escapes nothing between brackets" },
		{ "[a\\]]", "escapes nothing between brackets" },
		{ "(?:a|b)", "(?:, look-around" },
		{ "a.+?b", "byte 3, '+?b': lazy" },
		{ "a{2}?", "lazy" },
		{ "a\nb", "byte 2, '\\x0ab': a line break" },
		{ "ab\r", "a line break" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_refusal(cases[i][0], EINVAL, cases[i][1]);
}

static char *nested_groups(int depth)
{
	g_autofree char *open = g_strnfill(depth, '('), *close = g_strnfill(depth, ')');

	return g_strconcat(open, "a", close, NULL);
}

static void limits_are_exact(void **state)
{
	g_autofree char *text = g_strnfill(REGEX_LENGTH_MAX + 1, 'a');
	g_autofree char *deepest = nested_groups(REGEX_NESTING_MAX);
	g_autofree char *too_deep = nested_groups(REGEX_NESTING_MAX + 1);
	const char *end = text + strlen(text);

	assert_true(regex_matches(text + 1, text + 1));
	assert_false(regex_matches(text + 1, text + 2));
	expect_refusal(text, E2BIG, "4097 bytes, and the limit is 4096");

	assert_true(regex_matches(deepest, "a"));
	expect_refusal(too_deep, E2BIG, "nested more than 100 deep");

	assert_true(regex_matches("a{1000}", end - 1000));
	assert_false(regex_matches("a{1000}", end - 999));
	expect_refusal("a{1001}", E2BIG, "more than 1000 repetitions");
	expect_refusal("a{1,99999999999999999999}", E2BIG, "more than 1000 repetitions");

	memset(text + 1, '*', REGEX_LENGTH_MAX - 1);
	text[REGEX_LENGTH_MAX] = '\0';
	expect_refusal(text, E2BIG, "nested more than 100 deep");
}

static void regexes_that_expand_too_far_are_refused(void **state)
{
	expect_refusal("((a{1000}){1000}){1000}", E2BIG, "repetitions expand");
	expect_refusal("(((){1000}){1000}){1000}", E2BIG, "repetitions expand");
	expect_refusal("a.{40}b", E2BIG, "more than 16384 states");
	expect_refusal("(.{1000}){12}[bc][cd][de]", E2BIG, "steps to compile");
}

static void a_long_list_of_programs_fits(void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(5);
	g_autoptr(GString) regex = g_string_new(".*/first$");

	while (regex->len < REGEX_LENGTH_MAX - 32)
		g_string_append_printf(regex, "|.*/lib%x\\.so", g_rand_int(rand));
	g_string_append(regex, "|last");
	assert_true(regex_matches(regex->str, "/bin/first"));
	assert_true(regex_matches(regex->str, "/bin/lastlog"));
	assert_false(regex_matches(regex->str, "/bin/first/lib0.so"));
}

/* A regex that names every byte value needs the largest possible number of byte classes. */
static void every_byte_can_have_its_own_class(void **state)
{
	g_autoptr(GString) regex = g_string_new(NULL), path = g_string_new(NULL);

	for (int byte = 1; byte < 256; byte++) {
		if (byte == '\n')
			g_string_append(regex, "[\t-\v]");
		else if (byte == '\r')
			g_string_append(regex, "[\f-\x0e]");
		else
			g_string_append_printf(regex, "[[.%c.]]", byte);
		g_string_append_c(path, byte);
	}
	assert_true(regex_matches(regex->str, path->str));
	path->str[254]--;
	assert_false(regex_matches(regex->str, path->str));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_regexes_agree_with_regexec),
		cmocka_unit_test(android_filters_agree_with_regexec),
		cmocka_unit_test(random_tokens_agree_with_regcomp),
		cmocka_unit_test(classes_agree_with_regexec),
		cmocka_unit_test(anchors_match_only_at_the_ends),
		cmocka_unit_test(errors_give_the_cause_and_the_position),
		cmocka_unit_test(limits_are_exact),
		cmocka_unit_test(regexes_that_expand_too_far_are_refused),
		cmocka_unit_test(a_long_list_of_programs_fits),
		cmocka_unit_test(every_byte_can_have_its_own_class),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
