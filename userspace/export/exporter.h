/* SPDX-License-Identifier: GPL-2.0 */
/* The interface between the code that reads inputs and the code that writes an output format. */
#ifndef EXPORT_EXPORTER_H
#define EXPORT_EXPORTER_H

#include "export/options.h"
#include "profile/calls.h"
#include "symbols/named_stacks.h"

/*
 * One output that is being written. For each input in turn, the caller gives it the input's parts
 * and then calls end_input(). An exporter may write as the parts arrive, so that its memory use
 * does not grow with the input. Each callback reports its own errors. After an error, the caller
 * only calls finish().
 */
struct exporter {
	struct call_consumer *calls; /* NULL unless the format is written from call events */
	/* Receives one decoded window or other capture, or one stored profile, in input order. */
	int (*add_part)(struct exporter *self, const struct profile *part);
	/*
	 * Says that the parts since the last call count @weight times. A @weight of 0 means that
	 * their input could not be read to its end, and that they should be left out if possible.
	 */
	int (*end_input)(struct exporter *self, u64 weight);
	/* Commits the output if @err is 0, and otherwise aborts it and returns @err. Frees @self. */
	int (*finish)(struct exporter *self, int err);
	bool allows_empty; /* the caller may set this for a format that keeps atom runs */
};

struct format {
	const char *name;
	const char *suffix; /* of the files in an output directory */
	/* @options and @path must outlive the exporter. */
	int (*open)(const struct format *format, const struct export_options *options,
		    const char *path, struct exporter **exporter);
	/* Takes the place of open() with --calls, if the format is then written from call events. */
	int (*open_calls)(const struct format *format, const struct export_options *options,
			  const char *path, struct exporter **exporter);
	bool takes_contexts; /* with --calls, the format holds calling contexts */
	bool needs_timeline;
	bool in_simpleperf; /* "simpleperf inject" has this format too */

	/*
	 * The remaining fields are for a format that is written from the sum of all inputs, whose
	 * open() is summed_exporter_open(). Such a format has write_binary() or write_profile()
	 * for counts, write_stacks() for call stacks, or a writer of each sort. A writer reports
	 * its own errors, and should find them before it writes. It need not check @out.
	 */
	int (*write_binary)(const struct binary_profile *entry,
			    const struct export_options *options, FILE *out);
	int (*write_profile)(const struct profile *profile, const struct export_options *options,
			     FILE *out);
	int (*write_stacks)(const struct named_stacks *named, FILE *out);
	/* The line with which simpleperf starts a file that holds several binaries. */
	const char *split_notice;
	bool names_binary; /* a comment names each binary, so a file of several can be split */
	bool keeps_atom_runs; /* the format can hold atom runs whose binary was not found */
};

#endif /* EXPORT_EXPORTER_H */
