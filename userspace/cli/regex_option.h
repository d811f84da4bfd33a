/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles the regex of an option, within limits, and refuses forms that would mean something else. */
#ifndef CLI_REGEX_OPTION_H
#define CLI_REGEX_OPTION_H

#include <regex.h>

#include "cli/command.h"

/* Returns an exit status. After success, the caller frees @regex with regfree(). */
int regex_option_compile(const struct command *command, const char *option, const char *pattern,
			 regex_t *regex);

#endif /* CLI_REGEX_OPTION_H */
