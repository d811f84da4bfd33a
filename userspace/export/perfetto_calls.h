/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a Perfetto trace with a slice for each call, on the track of its thread. */
#ifndef EXPORT_PERFETTO_CALLS_H
#define EXPORT_PERFETTO_CALLS_H

#include "export/exporter.h"

int perfetto_calls_open(const struct format *format, const struct export_options *options,
			const char *path, struct exporter **exporter);

#endif /* EXPORT_PERFETTO_CALLS_H */
