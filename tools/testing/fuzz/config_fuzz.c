// SPDX-License-Identifier: GPL-2.0
/* Parses the input as a Perfetto trace configuration. */
#include "fuzz.h"
#include "input/trace_config.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct trace_config config;

	trace_config_read(fuzz_file(data, size), &config);
	trace_config_clear(&config);
	return 0;
}
