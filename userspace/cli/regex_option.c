// SPDX-License-Identifier: GPL-2.0
/* regcomp() has no limits: it recurses for each group, and copies what is repeated. */
#include "cli/regex_option.h"

#include "regex/syntax.h"

/* In characters, once every repeat has been written out. */
#define EXPANDED_MAX 16384
/* The letters to which the GNU C library gives a meaning after a backslash. */
#define ESCAPE_LETTERS "bBsSwW"

/* Returns the "]" that ends the bracket expression at @at, or else its last character. */
static const char *skip_brackets(const char *at)
{
	at += at[1] == '^';
	at += at[1] == ']';
	while (at[1]) {
		at++;
		if (*at == ']')
			break;
		if (*at == '[' && at[1] && strchr(":.=", at[1]) && strchr(at + 1, ']'))
			at = strchr(at + 1, ']');
	}
	return at;
}

/* Returns the most copies that the interval at *@at needs, and moves to its last character. */
static u64 read_interval(const char **at)
{
	size_t length = strspn(*at + 1, "0123456789,");
	const char *comma = memchr(*at, ',', length + 1);
	u64 min = strtoull(*at + 1, NULL, 10), max = comma ? strtoull(comma + 1, NULL, 10) : min;

	*at += length + ((*at)[length + 1] == '}');
	return max ?: add_saturating(min, 1);
}

static const char *find_problem(const char *pattern)
{
	u64 before_group[REGEX_NESTING_MAX], size = 0, last = 0;
	int depth = 0;

	for (const char *at = pattern; *at; at++) {
		const char *start = at;

		if (*at == '\\' && g_ascii_isalpha(at[1]) && !strchr(ESCAPE_LETTERS, at[1]))
			return strchr("dD", at[1]) ?
				       "\\d and \\D are not POSIX: write [0-9] or [^0-9]" :
				       "a backslash before that letter is not POSIX, and would be ignored";
		if (*at == '(' && depth == REGEX_NESTING_MAX)
			return "groups may nest only " G_STRINGIFY(REGEX_NESTING_MAX) " deep";
		if (*at == '(') {
			before_group[depth++] = size++;
		} else if (*at == ')' && depth) {
			last = size - before_group[--depth];
		} else if (strchr("{+*?", *at)) {
			size -= last;
			last = add_saturating(mul_saturating(last, *at == '{' ? read_interval(&at) :
										1 + (*at == '+')),
					      1);
			size = add_saturating(size, last);
		} else {
			at = *at == '[' ? skip_brackets(at) : at + (*at == '\\' && at[1]);
			last = 1;
			size++;
		}
		if (at - start > 3 && g_str_has_prefix(start, "[:") && at[-1] == ':')
			return "a class needs two brackets, as in [[:digit:]]";
		if (size > EXPANDED_MAX)
			return "with its repeats written out, it may have only " G_STRINGIFY(
				EXPANDED_MAX) " characters";
	}
	return NULL;
}

int regex_option_compile(const struct command *command, const char *option, const char *pattern,
			 regex_t *regex)
{
	const char *problem = find_problem(pattern);
	int code = problem ? 0 : regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB);
	char reason[128];

	if (!problem && !code)
		return EXIT_SUCCESS;
	if (code)
		regerror(code, regex, reason, sizeof(reason));
	return command_misuse(command, "%s '%.200s': %s", option, pattern, problem ?: reason);
}
