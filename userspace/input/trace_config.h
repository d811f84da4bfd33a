/* SPDX-License-Identifier: GPL-2.0 */
/* Parses the fields of Perfetto's text TraceConfig that concern sampling and long recordings. */
#ifndef INPUT_TRACE_CONFIG_H
#define INPUT_TRACE_CONFIG_H

#include "profile/selection.h"

/* A number that the file does not give is 0. */
struct trace_config {
	u64 duration_ms;
	u64 file_write_period_ms;
	u64 max_file_size_bytes;
	u64 frequency;
	char *output_path;
	bool samples; /* the file has a "linux.perf" data source */
	struct selection selection;
};

/*
 * Reads the file @path, or standard input for "-". Warns about each field that is
 * not supported. The caller clears @config, even after a failure.
 */
int trace_config_read(const char *path, struct trace_config *config);
/* The same for @text, which has a NUL after its @size bytes. @name is used in messages. */
int trace_config_parse(const char *name, const char *text, size_t size,
		       struct trace_config *config);
void trace_config_clear(struct trace_config *config);

#endif /* INPUT_TRACE_CONFIG_H */
