/* SPDX-License-Identifier: GPL-2.0 */
/* Writes call events as text, one on each line. Documentation/calls.md describes the lines. */
#ifndef EXPORT_CALL_TRACE_H
#define EXPORT_CALL_TRACE_H

#include "export/exporter.h"

int call_trace_open(const struct format *format, const struct export_options *options,
		    const char *path, struct exporter **exporter);

#endif /* EXPORT_CALL_TRACE_H */
