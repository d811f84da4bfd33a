/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses the files of a report. This is where it is decided what may leave the machine. */
#ifndef STORE_REPORT_FILES_H
#define STORE_REPORT_FILES_H

#include "input/report_info.h"
#include "load/load.h"
#include "store/sent.h"

enum report_kind {
	REPORT_ALL, /* everything since the last reset */
	REPORT_NEW, /* what no earlier report of this kind held */
	REPORT_UPLOAD, /* likewise, but for the outbox */
};

static inline enum channel report_channel(enum report_kind kind)
{
	return kind == REPORT_UPLOAD ? CHANNEL_UPLOAD : CHANNEL_NEW_REPORTS;
}

struct report_files {
	GArray *outputs; /* struct store_file; config.json is among them, even if it does not exist yet */
	GArray *traces; /* the held traces */
	struct report_info info; /* only what the profiles say */
	GTree *sent; /* what the kind's channel will have sent, with this report */
	bool is_empty;
};

/*
 * Fails, saying why, if the report would be empty, except for REPORT_UPLOAD. The caller holds the
 * output lock, and calls report_files_clear() even after a failure.
 */
int report_files_choose(struct report_files *files, const struct store *store,
			const struct load_options *options, enum report_kind kind,
			bool with_traces);
void report_files_clear(struct report_files *files);

#endif /* STORE_REPORT_FILES_H */
