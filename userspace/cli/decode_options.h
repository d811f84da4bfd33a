/* SPDX-License-Identifier: GPL-2.0 */
/* The options of every command that decodes: --decoder, -j, --symdir and --debuginfod. */
#ifndef CLI_DECODE_OPTIONS_H
#define CLI_DECODE_OPTIONS_H

#include "cli/command.h"
#include "load/load.h"

extern const GOptionEntry decoding_options[];

/*
 * Fills in @options from what command_parse() found. Returns an exit status. On success, the
 * caller must free @options->images with images_free().
 */
int decoding_setup(const struct command *command, struct load_options *options);

#endif /* CLI_DECODE_OPTIONS_H */
