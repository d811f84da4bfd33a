/* SPDX-License-Identifier: GPL-2.0 */
/* Parses the INI files of an Arm snapshot. Sections and keys are case-insensitive. */
#ifndef INPUT_INI_FILE_H
#define INPUT_INI_FILE_H

#include "util/util.h"

struct ini_entry {
	char *section; /* lower case */
	char *key; /* lower case, without a suffix in parentheses as in "TRCIDR0(0x078)" */
	char *value;
};

struct ini_file {
	char *path;
	GPtrArray *entries; /* struct ini_entry, in order */
	GHashTable *index; /* section and key -> value */
};

int ini_file_load(const char *path, struct ini_file **ini);
void ini_file_free(struct ini_file *ini);

typedef struct ini_file ini_file_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ini_file_t, ini_file_free)

/* Returns the last value that the file gives for @key, or NULL. */
const char *ini_file_get(const struct ini_file *ini, const char *section, const char *key);
/* These two fail with a message if @key is missing. Numbers are decimal, or hex after "0x". */
int ini_file_text(const struct ini_file *ini, const char *section, const char *key,
		  const char **text);
int ini_file_number(const struct ini_file *ini, const char *section, const char *key, u64 *number);

#endif /* INPUT_INI_FILE_H */
