// SPDX-License-Identifier: GPL-2.0
/*
 * Compiles the input's first line as a filter's regular expression. Each other line is a path, for
 * which the DFA and glibc's regexec() must give the same result.
 */
#include <regex.h>

#include "fuzz.h"
#include "regex/dfa.h"

static int count_any_of(const char *text, const char *bytes)
{
	int found = 0;

	for (; *text; text++)
		found += !!strchr(bytes, *text);
	return found;
}

/*
 * Whether glibc can serve as the reference for @regex. glibc copies a group for "+" and "{}", and
 * loses the anchors in the copies. Many anchors or repetitions take glibc exponential time.
 */
static bool glibc_is_reliable_for(const char *regex)
{
	const char *group = strchr(regex, '(');
	const char *anchor = group ? strpbrk(group, "^$") : NULL;

	if (anchor && strpbrk(anchor, "+{"))
		return false;
	if (strlen(regex) > 100 || count_any_of(regex, "^$") > 4 || count_any_of(regex, "*+?{") > 5)
		return false;
	for (const char *at = regex; (at = strpbrk(at, "{,")); at++) {
		if (strtoul(at + 1, NULL, 10) > 3)
			return false;
	}
	return true;
}

static void compare(const struct dfa *dfa, const char *regex, char **paths)
{
	regex_t reference;

	if (regcomp(&reference, regex, REG_EXTENDED | REG_NOSUB))
		g_error("regcomp() refuses '%s'", regex);
	for (; *paths; paths++) {
		if (dfa_matches(dfa, *paths) != !regexec(&reference, *paths, 0, NULL, 0))
			g_error("regexec() disagrees on '%s' for '%s'", *paths, regex);
	}
	regfree(&reference);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	struct dfa dfa;

	if (!lines[0])
		return 0;
	if (!dfa_compile(&dfa, lines[0])) {
		for (u32 cell = 0; cell < dfa.nr_states * dfa.nr_classes; cell++)
			g_assert_cmpuint(dfa.next[cell], <, dfa.nr_states);
		if (glibc_is_reliable_for(lines[0]))
			compare(&dfa, lines[0], lines + 1);
	}
	dfa_release(&dfa);
	return 0;
}
