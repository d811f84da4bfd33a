/* SPDX-License-Identifier: GPL-2.0 */
/* The option --calls, and the options that choose among the calls. */
#ifndef CLI_CALLS_OPTIONS_H
#define CLI_CALLS_OPTIONS_H

#include "calls/options.h"
#include "cli/command.h"

extern const GOptionEntry calls_option[];
/* --thread, --from, --until and --min-duration. */
extern const GOptionEntry call_selection_options[];

/* Whether --calls was given. */
bool calls_wanted(void);
/* Whether any of call_selection_options was given. */
bool calls_selected(void);
/* Fills in the selection of @options from what command_parse() found. Returns an exit status. */
int calls_parse_selection(const struct command *command, struct call_options *options);

#endif /* CLI_CALLS_OPTIONS_H */
