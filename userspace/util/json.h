/* SPDX-License-Identifier: GPL-2.0 */
/* Wrappers for jansson that accept any text and any count. */
#ifndef UTIL_JSON_H
#define UTIL_JSON_H

#include <jansson.h>

#include "util/util.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Returns a JSON string for @text, with any bytes that are not valid UTF-8 replaced. */
json_t *json_text(const char *text);
/* Returns a JSON integer for @count, clamped to INT64_MAX, which is jansson's limit. */
json_t *json_count(u64 count);
/* Prints @value, indented, to standard output. */
void json_print(const json_t *value);

#endif /* UTIL_JSON_H */
