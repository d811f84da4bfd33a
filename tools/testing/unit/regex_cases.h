/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Generates regexes and paths for comparing the filter with regexec(), both on the host and in the
 * guest's kernel. The caller frees each returned string.
 */
#ifndef UNIT_REGEX_CASES_H
#define UNIT_REGEX_CASES_H

#include "util/util.h"

#define ANDROID_14_FILTER "^/(system|apex/.+)/(bin|lib|lib64)/.+"
#define ANDROID_15_FILTER \
	"(^/(system|apex/.+|vendor)/(bin|lib64)/.+)|(^/data/app/.+\\.so$)|kernel.kallsyms"

/* A valid regex, and a path. Both use the same few bytes, so matches and mismatches are common. */
char *random_regex(GRand *rand);
char *random_path(GRand *rand);

/* A path made of components that Android's filters match, or nearly match. */
char *random_android_path(GRand *rand);

#endif /* UNIT_REGEX_CASES_H */
