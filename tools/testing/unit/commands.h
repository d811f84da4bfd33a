/* SPDX-License-Identifier: GPL-2.0 */
/* Runs profcollectctl and the test scripts from a unit test. See lib/command.h for the basics. */
#ifndef UNIT_COMMANDS_H
#define UNIT_COMMANDS_H

#include "../lib/command.h"

/* The first arguments of a command that runs the helper. */
#define CTL helper_path()
#define INJECT args(CTL, "inject")
#define QUERY args(CTL, "query")
#define SUMMARY args(CTL, "summary")

/* Runs a command, which must exit with @expected_status and write @message to standard error. */
#define assert_exits(expected_status, message, ...)                 \
	do {                                                        \
		struct outcome outcome_ = run(__VA_ARGS__);         \
		assert_contains(outcome_.err, message);             \
		assert_int_equal(outcome_.status, expected_status); \
	} while (0)

/* Runs a command, which must succeed and write exactly @expected to standard output. */
#define assert_prints(expected, ...) assert_string_equal(run_ok(__VA_ARGS__), expected)

/* Returns $PROFCOLLECTCTL, the path of the helper under test. Fails the test if that is unset. */
const char *helper_path(void);
/* Returns the absolute path of the script @name in tools/testing/unit/scripts/. */
const char *script(const char *name);

#endif /* UNIT_COMMANDS_H */
