// SPDX-License-Identifier: GPL-2.0
#include "analysis/dump_binary.h"

void dump_binary(const struct binary *binary, FILE *out)
{
	g_autofree char *id = build_id_to_hex(&binary->build_id);
	g_autofree char *path = printable(binary->path);

	if (*id)
		fprintf(out, " build_id=%s", id);
	else if (binary->mtime)
		fprintf(out, " size=%" PRIu64 " mtime=%" PRIu64, binary->size, binary->mtime);
	fprintf(out, " path=%s\n", path);
}
