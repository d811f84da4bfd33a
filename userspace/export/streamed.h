/* SPDX-License-Identifier: GPL-2.0 */
/* What the exporters share that write one file from call events, while the inputs are read. */
#ifndef EXPORT_STREAMED_H
#define EXPORT_STREAMED_H

#include "export/exporter.h"
#include "export/output.h"

struct streamed_exporter {
	struct exporter exporter; /* must be first */
	const struct export_options *options;
	struct output output;
	struct totals totals;
	struct timeline timeline; /* of windows and losses */
	bool has_counts;
	bool has_trace;
};

/* The caller then sets @self->exporter.calls and @self->exporter.finish. */
int streamed_exporter_open(struct streamed_exporter *self, const struct format *format,
			   const struct export_options *options, const char *path);
/* Reports a failed write, and stops the decoding. */
void streamed_exporter_check(struct streamed_exporter *self);
/* Commits or aborts the output. Fails with the likely reason if it @is_empty. Does not free @self. */
int streamed_exporter_finish(struct streamed_exporter *self, bool is_empty, int err);

#endif /* EXPORT_STREAMED_H */
