/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Assertions and utilities for all unit tests. Include this header last: it hides cmocka's fail()
 * macro, so that the helper's own fail() stays usable.
 */
#ifndef UNIT_SUPPORT_H
#define UNIT_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>

#include "util/util.h"

#pragma push_macro("fail")
#undef fail
#include <cmocka.h>
#pragma pop_macro("fail")

/* Tests run from the top of the source tree. */
#define FIXTURES "tools/testing/unit/fixtures"

/* cmocka's version needs cmocka's fail(). The abort() shows compilers that this never returns. */
#undef fail_msg
#define fail_msg(format, ...)                                      \
	do {                                                       \
		print_error("ERROR: " format "\n", ##__VA_ARGS__); \
		_fail(__FILE__, __LINE__);                         \
		abort();                                           \
	} while (0)

#define assert_contains(text, part)                                        \
	do {                                                               \
		const char *text_ = (text), *part_ = (part);               \
		if (!strstr(text_, part_))                                 \
			fail_msg("expected \"%s\" in:\n%s", part_, text_); \
	} while (0)

#define assert_starts_with(text, prefix)                                                  \
	do {                                                                              \
		const char *text_ = (text), *prefix_ = (prefix);                          \
		if (!g_str_has_prefix(text_, prefix_))                                    \
			fail_msg("expected \"%s\" at the start of:\n%s", prefix_, text_); \
	} while (0)

#define assert_ends_with(text, suffix)                                                  \
	do {                                                                            \
		const char *text_ = (text), *suffix_ = (suffix);                        \
		if (!g_str_has_suffix(text_, suffix_))                                  \
			fail_msg("expected \"%s\" at the end of:\n%s", suffix_, text_); \
	} while (0)

/*
 * Returns the path of @name in the corpus of public traces. The caller frees the path.
 * Skips the test, with a message, if $PROFCOLLECT_CORPUS is not set.
 */
char *corpus_path(const char *name);

/*
 * Creates an empty directory, which is removed when the program exits.
 * Returns the directory's path, which the caller frees.
 */
char *scratch_dir(void);

/* Discards the collected errors and warnings of the helper's code, and starts collecting. */
void messages_reset(void);
/* Returns the errors and warnings since the last messages_reset(). */
const char *messages(void);

#endif /* UNIT_SUPPORT_H */
