// SPDX-License-Identifier: GPL-2.0
#include "snapshot.h"

#include "files.h"
#include "profiles.h"
#include "tools/testing/lib/command.h"

#include "support.h"

char *save_snapshot(struct encoder *e, const u32 *code, size_t size)
{
	char *dir = scratch_dir();

	run_ok("cp", matches(FIXTURES "/ete-snapshot/*"), dir);
	write_file(dir, "packets", e->bytes->data, e->bytes->len);
	write_file(dir, "code", code, size);
	encoder_clear(e);
	return dir;
}
