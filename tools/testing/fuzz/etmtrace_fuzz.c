// SPDX-License-Identifier: GPL-2.0
/*
 * Decodes the input as an .etmtrace file. The checksums would reject almost every mutated record,
 * so they are recomputed first. One in 16 is left as it is, to test the handling of bad checksums.
 */
#include "fuzz.h"
#include "etmtrace/reader.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autofree u8 *copy = g_memdup2(data, size);
	size_t at = sizeof(struct profcollect_file_header);

	for (; at + sizeof(struct profcollect_record) <= size; at += PROFCOLLECT_RECORD_ALIGN) {
		struct profcollect_record *record = (void *)(copy + at);

		if (record_header_is_valid(record) && record_size(record) <= size - at &&
		    record->crc % 16) {
			record->crc = record_crc(record);
			at += record_size(record) - PROFCOLLECT_RECORD_ALIGN;
		}
	}
	fuzz_decode(fuzz_file(copy, size));
	return 0;
}
