/* SPDX-License-Identifier: GPL-2.0 */
/* Parses the sizes, times and counts that options take. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include "cli/command.h"

/*
 * Each function parses @text, the value of the option named @option, and returns an exit status.
 * If @text is NULL, the option was not given, and the result is left unchanged.
 */

/* A number of bytes, with an optional K, M or G. */
int parse_size(const struct command *command, const char *option, const char *text, u64 *value);
/* A number with ms, s, m, h or d. A number with no unit means milliseconds. */
int parse_time(const struct command *command, const char *option, const char *text, u64 *ms);
/* A number, perhaps with decimals, with ns, us, ms or s. A number with no unit means seconds. */
int parse_seconds(const struct command *command, const char *option, const char *text, u64 *ns);
/* A date in UTC, a time in ISO 8601, or a span before now in m, h, d or w. Gives a wall-clock time. */
int parse_since(const struct command *command, const char *option, const char *text, u64 *ns);
/* A whole number from 1 to 100, with an optional %. */
int parse_percent(const struct command *command, const char *option, const char *text,
		  unsigned int *percent);
/* A whole number, at least 1. */
int parse_count(const struct command *command, const char *option, const char *text, u64 *value);

#endif /* CLI_VALUES_H */
