/* SPDX-License-Identifier: GPL-2.0 */
/* The settings with which an input is loaded. */
#ifndef LOAD_OPTIONS_H
#define LOAD_OPTIONS_H

#include "calls/options.h"
#include "decode/options.h"
#include "symbols/search.h"

struct load_options {
	struct images *images;
	enum decoder decoder;
	unsigned int jobs; /* the number of decoding threads; 0 for one on each CPU */
	size_t batch_size; /* the bytes of a stream that go to another thread at once; 0 for the default */
	struct exclusions exclusions;
	/* These two apply only to the commands that read several inputs. 0 means no limit. */
	u64 since; /* nanoseconds since the epoch */
	unsigned int max_device_share; /* a percentage */
	bool keep_timeline; /* keep the time of each window, loss and sample */
	bool progress; /* show progress on standard error, if that is a terminal */
	/*
	 * If this keeps contexts or has a consumer, the calling thread decodes all trace in order,
	 * whatever @jobs says. The contexts of several parts may come with the last of those parts.
	 */
	struct call_options calls;
	struct follower *follower; /* see load_begin() */
};

#endif /* LOAD_OPTIONS_H */
