/* SPDX-License-Identifier: GPL-2.0 */
/* Makes, stores and compares profiles. */
#ifndef UNIT_PROFILES_H
#define UNIT_PROFILES_H

#include "profile/profile.h"

/*
 * Returns a profile with random counts of every kind, for binaries that do not exist.
 * All seeds draw on the same few binaries and addresses, so their profiles overlap.
 */
struct profile *profile_random(u32 seed);
/* Writes @profile to @dir/@name as a branch list, and frees @profile. */
void profile_save(struct profile *profile, const char *dir, const char *name);
/* Reads the branch list @dir/@name, or fails the test. The caller frees the profile. */
struct profile *profile_read_back(const char *dir, const char *name);
/*
 * Writes @dir/@name as Android would, by running protoc on @text: a List message of
 * fixtures/legacy.proto in protobuf's text format, without the magic field.
 */
void write_android_list(const char *dir, const char *name, const char *text);

void assert_same_counts(const struct counts *a, const struct counts *b);
void assert_same_profile(const struct profile *a, const struct profile *b);

#endif /* UNIT_PROFILES_H */
