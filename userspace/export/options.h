/* SPDX-License-Identifier: GPL-2.0 */
/* The settings that every output format receives. */
#ifndef EXPORT_OPTIONS_H
#define EXPORT_OPTIONS_H

#include <stdio.h>

#include "profile/profile.h"
#include "symbols/search.h"

/*
 * The origin of the addresses in an AutoFDO profile. AutoFDO counts from the first loaded segment
 * up to version 0.19, and uses file offsets from version 0.20.
 */
enum address_base { BASE_FILE_OFFSET, BASE_FIRST_LOAD };

#define NO_CONTEXTS \
	"there are no calling contexts; a profile has them only if 'process', 'report' or 'daemon' was given --calls"

struct export_options {
	struct images *images;
	enum address_base address_base;
	bool like_simpleperf; /* write the same bytes as "simpleperf inject" */
	bool compress;
	bool from_contexts; /* write stacks from the calling contexts, and not from samples */
	/* With @from_contexts, those of the whole profile, for a writer of one binary. */
	const struct stacks *contexts;
	GHashTable *orders; /* for order_write(): struct binary -> a GString of its symbols */
	bool has_selection; /* the user has chosen threads or a span of time */
	bool merge_builds; /* add up the builds of one path, whatever their build IDs */
	const char *inputs_name; /* what messages call the inputs */
};

#endif /* EXPORT_OPTIONS_H */
