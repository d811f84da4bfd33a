/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes the text that GLib generates readable in every locale.
 *
 * GLib's help, error messages and sizes contain an ellipsis, curly quotes and a no-break space.
 * The helper never calls setlocale(), so that numbers and regexes behave the same everywhere.
 * GLib therefore assumes ASCII, and by default would print each of those characters as "?".
 */
#ifndef CLI_GLIB_TEXT_H
#define CLI_GLIB_TEXT_H

#include "util/util.h"

/* Installs the handlers of g_print() and g_printerr(). Call it before @argv is modified. */
void glib_text_init(char **argv);

/* Returns a size such as "1.5 MiB", in ASCII, for the caller to free. */
char *glib_text_size(u64 bytes);

#endif /* CLI_GLIB_TEXT_H */
