// SPDX-License-Identifier: GPL-2.0
#include "regex_cases.h"

#define pick(rand, array) ((array)[g_rand_int_range(rand, 0, ARRAY_SIZE(array))])

static void add_alternatives(GString *regex, GRand *rand, int depth, bool anchors);

static void add_piece(GString *regex, GRand *rand, int depth, bool anchors)
{
	static const char *const atoms[] = {
		"a",
		"a",
		"a",
		"b",
		"b",
		"/",
		"/",
		".",
		".",
		"\\.",
		"\\/",
		"0",
		"_",
		"-",
		" ",
		"]",
		"\xe9",
		"\\w",
		"\\W",
		"\\s",
		"\\S",
		"[ab]",
		"[^a]",
		"[^/]",
		"[a-z]",
		"[]a]",
		"[^]b]",
		"[a-]",
		"[--0]",
		"[[.-.]-a]",
		"[[=a=]/]",
		"[\x80-\xff]",
		"[[:digit:]_]",
		"[^[:alpha:]]",
		"[[:punct:][:upper:]]",
	};
	static const char *const simple_repeats[] = { "", "", "", "", "*", "?", "*?" };
	static const char *const copying_repeats[] = { "+",    "+",	"{2}",	"{0}",
						       "{2,}", "{1,3}", "{,2}", "+*" };
	bool copies = !g_rand_int_range(rand, 0, 4);

	if (anchors && !g_rand_int_range(rand, 0, 6)) {
		g_string_append_c(regex, g_rand_boolean(rand) ? '^' : '$');
		return;
	}
	if (depth && !g_rand_int_range(rand, 0, 4)) {
		g_string_append_c(regex, '(');
		/* glibc repeats a group by copying it, and ignores anchors in the copies. */
		add_alternatives(regex, rand, depth - 1, anchors && !copies);
		g_string_append_c(regex, ')');
	} else {
		g_string_append(regex, pick(rand, atoms));
	}
	g_string_append(regex, copies ? pick(rand, copying_repeats) : pick(rand, simple_repeats));
}

static void add_alternatives(GString *regex, GRand *rand, int depth, bool anchors)
{
	for (;;) {
		int pieces = g_rand_int_range(rand, 0, 16) ? g_rand_int_range(rand, 1, 6) : 0;

		while (pieces--)
			add_piece(regex, rand, depth, anchors);
		if (g_rand_int_range(rand, 0, 4))
			return;
		g_string_append_c(regex, '|');
	}
}

char *random_regex(GRand *rand)
{
	GString *regex = g_string_new(NULL);

	add_alternatives(regex, rand, 2, true);
	return g_string_free(regex, false);
}

char *random_path(GRand *rand)
{
	static const char bytes[] = { 'a', 'a', 'a', 'a', 'b', 'b', '/', '/',
				      '.', '0', '_', '-', ' ', ']', 'Z', '\xe9' };
	int length = g_rand_int_range(rand, 0, 12);
	char *path = g_malloc0(length + 1);

	for (int i = 0; i < length; i++)
		path[i] = pick(rand, bytes);
	return path;
}

char *random_android_path(GRand *rand)
{
	static const char *const roots[] = { "/system", "/apex",       "/apex/com.android.art",
					     "/vendor", "/data/app",   "/data",
					     "system",	"/mnt/system", "" };
	static const char *const parts[] = {
		"/bin",	 "/lib", "/lib64",   "/lib6",	"/",
		"/sh",	 ".so",	 "/libc.so", "/libcso", "[kernel.kallsyms]",
		"kernel"
	};
	GString *path = g_string_new(pick(rand, roots));

	for (int n = g_rand_int_range(rand, 0, 5); n; n--)
		g_string_append(path, pick(rand, parts));
	return g_string_free(path, false);
}
