/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Picks results out of the text and JSON that commands print. A @pattern is a Perl-style regular
 * expression over bytes, in which ^ and $ match at every line. A returned const string stays valid
 * until the program exits.
 */
#ifndef UNIT_TEXT_H
#define UNIT_TEXT_H

#include "util/json.h"

/* Returns the lines of @text without their line feeds. The caller frees with g_strfreev(). */
char **split_lines(const char *text);
/* Sorts the lines of @text in byte order. */
const char *sort_lines(const char *text);
size_t count_lines(const char *text);

/* Returns a line for each match: the first group of @pattern, or the match if there is no group. */
const char *extract(const char *text, const char *pattern);
/* Parses the first line of extract() as a hexadecimal number. There must be a match. */
u64 extract_hex(const char *text, const char *pattern);
/* In @replacement, \1 stands for the first group of @pattern. */
const char *replace_all(const char *text, const char *pattern, const char *replacement);

/* Fails the test unless @text is valid JSON. The caller owns the result. */
json_t *parse_json(const char *text);
/*
 * Returns the values at @paths in the JSON document @text, as a compact JSON array. Spaces separate
 * the paths, dots separate the keys of a path, and the key * selects every element of an array:
 * "windows binaries.*.path" may give [2,"/a","/b"]. Fails the test if a key is missing.
 */
const char *pick_json(const char *text, const char *paths);

#endif /* UNIT_TEXT_H */
