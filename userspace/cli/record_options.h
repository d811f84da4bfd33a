/* SPDX-License-Identifier: GPL-2.0 */
/* The checking and describing of a recording's settings, which "record" and "profile" share. */
#ifndef CLI_RECORD_OPTIONS_H
#define CLI_RECORD_OPTIONS_H

#include "cli/command.h"
#include "input/trace_config.h"
#include "service/recording.h"

/*
 * Checks the settings in @config, which holds those of the configuration file overridden by the
 * options, and copies them to @recording. Returns an exit status.
 */
int record_options_apply(const struct command *command, const struct trace_config *config,
			 struct recording *recording);
/* Returns a phrase such as "ETM trace" or "cpu-clock samples at 100 Hz", for the caller to free. */
char *record_options_describe(const struct recording_info *info);

#endif /* CLI_RECORD_OPTIONS_H */
