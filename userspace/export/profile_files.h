/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a finished profile to a file, or to a directory with a file for each binary. */
#ifndef EXPORT_PROFILE_FILES_H
#define EXPORT_PROFILE_FILES_H

#include "export/exporter.h"
#include "export/output.h"

/* Fails if @path, a file or a directory, cannot be written. Creates nothing. */
int export_check(const char *path);
/*
 * @path is a file or "-". If it is a directory, or ends in a slash, each binary gets a file in it,
 * and a binary that cannot be written does not stop the others. Writing the call stacks of @profile
 * removes them from it, so that a large tree is not in memory both with and without names.
 */
int export_profile(struct profile *profile, const struct format *format,
		   const struct export_options *options, const char *path);
/* For a @profile with no binaries, and a @format that has write_profile(). */
int export_empty(const struct profile *profile, const struct format *format,
		 const struct export_options *options, const char *path);
/* Whether export_profile() would write the call stacks instead of the counts. */
bool export_takes_stacks(const struct profile *profile, const struct format *format);
/* Call stacks always make one file, which in a directory is named "profile" plus the suffix. */
int export_stacks(const struct named_stacks *named, const struct format *format, const char *path);

/* Names the calling contexts of @profile, and writes them as export_stacks() does. */
int export_contexts(const struct profile *profile, const struct format *format,
		    const struct export_options *options, const char *path);
/* Opens the one file of @format: @path itself, or a file in it if @path is a directory. */
int export_open_single(const struct format *format, const char *path, struct output *output);

#endif /* EXPORT_PROFILE_FILES_H */
