// SPDX-License-Identifier: GPL-2.0
/* Symbolises the input as an ELF file. Binaries and debug files come from untrusted machines. */
#include "fuzz.h"
#include "symbols/symbolizer.h"

#define MAX_LOOKUPS 1000

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
	struct binary binary = { .path = (char *)fuzz_file(data, size) };
	struct images *images = images_new();
	struct symbolizer *symbolizer = symbolizer_new(images, &binary);
	u64 address = 0;

	for (int i = 0; i < MAX_LOOKUPS && address != UINT64_MAX; i++) {
		u64 end = symbolize(symbolizer, address, frames);

		/* Callers advance to @end, and would loop forever if it were not higher. */
		g_assert(end > address);
		address = end;
	}
	symbolizer_free(symbolizer);
	images_free(images);
	return 0;
}
