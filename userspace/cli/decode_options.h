/* SPDX-License-Identifier: GPL-2.0 */
/* The options of every command that decodes: --decoder, -j and --symdir. */
#ifndef CLI_DECODE_OPTIONS_H
#define CLI_DECODE_OPTIONS_H

#include "cli/command.h"
#include "load/load.h"

extern const GOptionEntry decoding_options[];

/* Call after command_parse(). Returns an exit status; on success the caller frees the images. */
int decoding_setup(const struct command *command, struct load_options *options);

#endif /* CLI_DECODE_OPTIONS_H */
