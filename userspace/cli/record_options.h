/* SPDX-License-Identifier: GPL-2.0 */
/* What "record" and "profile" share. */
#ifndef CLI_RECORD_OPTIONS_H
#define CLI_RECORD_OPTIONS_H

#include "cli/command.h"
#include "input/trace_config.h"
#include "store/recorder.h"

#define RECORDING_FILE "raw.etmtrace"

/* Checks the merged settings, and copies them to @recorder. Returns an exit status. */
int recording_configure(const struct command *command, const struct trace_config *config,
			struct recorder *recorder);
/* A new folder under $TMPDIR, or NULL. */
char *recording_new_dir(void);
/* What is being recorded, as a phrase. */
char *recording_describe(const struct recorder *recorder);

#endif /* CLI_RECORD_OPTIONS_H */
