// SPDX-License-Identifier: GPL-2.0
/* Reads the input as a trace file. The seeds are perf.data files. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	input_read(fuzz_file(data, size), &fuzz_reader);
	return 0;
}
