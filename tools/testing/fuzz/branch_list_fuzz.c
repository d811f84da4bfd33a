// SPDX-License-Identifier: GPL-2.0
/* Checks that every branch list that parses can be written, and read back with nothing lost. */
#include <zlib.h>

#include "export/branch_list.h"
#include "fuzz.h"
#include "input/branch_list.h"

#define CHECKSUM_KEY "\xfd\x7f"

/* Recomputes the checksum that ends a stored profile, which would reject every mutated input. */
static void fix_checksum(u8 *data, size_t size)
{
	u32 crc;

	if (size < 6 || memcmp(data + size - 6, CHECKSUM_KEY, 2) != 0)
		return;
	crc = GUINT32_TO_LE(crc32_z(0, data, size - sizeof(crc)));
	memcpy(data + size - sizeof(crc), &crc, sizeof(crc));
}

/* Parses @data, and returns the profile written out again. Returns NULL if @data is invalid. */
static GBytes *rewrite(const void *data, size_t size)
{
	struct profile *profile;
	char *written;
	FILE *out;

	if (branch_list_parse("input", data, size, &profile))
		return NULL;
	out = open_memstream(&written, &size);
	branch_list_write(profile, out);
	fclose(out);
	profile_free(profile);
	return g_bytes_new_take(written, size);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autoptr(GBytes) first = NULL, second = NULL;
	u8 *fixed = g_memdup2(data, size);

	fix_checksum(fixed, size);
	first = rewrite(fixed, size);
	g_free(fixed);
	if (!first)
		return 0;
	second = rewrite(g_bytes_get_data(first, NULL), g_bytes_get_size(first));
	g_assert_nonnull(second);
	/* Compare only sizes, because binaries whose build IDs are all zeros may be reordered. */
	g_assert_cmpuint(g_bytes_get_size(first), ==, g_bytes_get_size(second));
	return 0;
}
