/* SPDX-License-Identifier: GPL-2.0 */
/* The table of output formats, and the writing of a profile in one of them. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include "export/options.h"
#include "symbols/named_stacks.h"

/*
 * A format has one of the first two writers, or the third, or both. A writer reports its own failure, and
 * need not check @out: whatever it wrote is then discarded. When each binary has
 * a file of its own, the failure of one does not stop the others.
 */
struct format {
	const char *name;
	const char *suffix; /* of the files in an output directory */
	int (*write_binary)(const struct binary_profile *entry,
			    const struct export_options *options, FILE *out);
	int (*write_profile)(const struct profile *profile, const struct export_options *options,
			     FILE *out);
	int (*write_stacks)(const struct named_stacks *named, FILE *out);
	bool needs_timeline;
	/* simpleperf's first line when it puts several binaries in one file, if it does. */
	const char *split_notice;
	bool names_binary; /* in a comment, by which such a file can be split */
	bool in_simpleperf;
	bool keeps_atom_runs; /* it can hold atoms that were never matched with their code */
};

/* NULL if there is none. */
const struct format *format_find(const char *name);
/* For help and messages. */
char *format_names(void);

/* Fails now if @path cannot be written later. */
int export_check(const char *path);
/* To a file, to "-" or, if @path is a directory or ends in a slash, to a file for each binary. */
int export_profile(const struct profile *profile, const struct format *format,
		   const struct export_options *options, const char *path);
/* Whether that would write the call stacks, and not the counts. They always make one file. */
bool export_takes_stacks(const struct profile *profile, const struct format *format);
int export_stacks(const struct named_stacks *named, const struct format *format, const char *path);

#endif /* EXPORT_EXPORT_H */
