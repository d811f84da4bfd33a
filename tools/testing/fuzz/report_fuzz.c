// SPDX-License-Identifier: GPL-2.0
/* Reads the input as a report. */
#include "fuzz.h"
#include "input/report.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autoptr(input_file_t) file = NULL;

	if (!input_file_open(fuzz_file(data, size), &file))
		report_read(file, &fuzz_reader);
	return 0;
}
