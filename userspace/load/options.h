/* SPDX-License-Identifier: GPL-2.0 */
/* The settings with which an input is loaded. */
#ifndef LOAD_OPTIONS_H
#define LOAD_OPTIONS_H

#include "decode/options.h"
#include "profile/flow.h"
#include "symbols/search.h"

struct load_options {
	struct images *images;
	enum decoder decoder;
	unsigned int jobs; /* the number of decoding threads; 0 for one on each CPU */
	struct exclusions exclusions;
	bool keep_timeline; /* keep the time of each window, loss and sample */
	bool progress; /* show progress on standard error, if that is a terminal */
	/*
	 * May be NULL. Receives the flow events of each capture of trace, before the part that sums
	 * them is delivered. The calling thread then does all the decoding, whatever @jobs says.
	 */
	struct flow_consumer *flow;
};

#endif /* LOAD_OPTIONS_H */
