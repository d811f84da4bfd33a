/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a text file that the user has named, and refuses a wrong file without reading all of it. */
#ifndef UTIL_TEXT_INPUT_H
#define UTIL_TEXT_INPUT_H

#include "util/util.h"

/*
 * Sets @text, which the caller frees, to the contents of @path without a byte order mark. "-" is
 * standard input. @what names the kind of file in messages, as in "a list of inputs".
 */
int text_input_read(const char *path, const char *what, unsigned int max_mib, char **text);

#endif /* UTIL_TEXT_INPUT_H */
