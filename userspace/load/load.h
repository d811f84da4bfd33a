/* SPDX-License-Identifier: GPL-2.0 */
/* Turns any input into profiles, decoding on several threads where it holds trace. */
#ifndef LOAD_LOAD_H
#define LOAD_LOAD_H

#include <regex.h>

#include "input/input.h"

enum decoder { DECODER_AUTO, DECODER_OPENCSD };

struct load_options {
	struct images *images;
	enum decoder decoder;
	unsigned int jobs; /* 0: one for each CPU */
	const regex_t *binary; /* keep only the binaries whose paths match; may be NULL */
	const regex_t *excluded_process; /* drop the processes whose names match; may be NULL */
	bool exclude_recorder;
	bool keep_timeline; /* when each window, loss and sample was */
	bool progress; /* show it on stderr, if that is a terminal */
};

bool load_keeps(const struct load_options *options, const struct binary *binary);
bool load_excludes(const struct load_options *options, const struct capture *capture,
		   const struct thread *thread);

/* A thread that the input does not describe has a PID of 0. */
struct thread_total {
	struct thread thread;
	u64 instructions;
};

/* One capture, decoded, or one stored profile. Valid during the callback only. */
struct input_part {
	const struct profile *profile;
	const struct capture *capture; /* NULL for a stored profile */
	const GArray *threads; /* struct thread_total; NULL for a stored profile */
};

typedef int (*part_fn)(void *context, const struct input_part *part);

/* Calls @fn with each part of the input, in order, from the calling thread. */
int load_parts(const char *path, const struct load_options *options, part_fn fn, void *context);
/* The sum of the input's parts. On failure there is no profile. */
int load_profile(const char *path, const struct load_options *options, struct profile **profile);

#endif /* LOAD_LOAD_H */
