// SPDX-License-Identifier: GPL-2.0
#include "util/text_input.h"

#include <stdio.h>

int text_input_read(const char *path, const char *what, unsigned int max_mib, char **text)
{
	bool is_stdin = !strcmp(path, "-");
	FILE *file = is_stdin ? stdin : fopen(path, "re");
	g_autoptr(GString) all = g_string_new(NULL);
	char block[1 << 16];
	int err = 0;

	if (!file)
		return fail_errno("cannot read '%s' as %s", path, what);
	while (!err && !feof(file) && !ferror(file)) {
		size_t size = fread(block, 1, sizeof(block), file);

		if (memchr(block, '\0', size))
			err = fail(EINVAL, "%s: not %s: the file is binary or UTF-16", path, what);
		else if (g_string_append_len(all, block, (gssize)size)->len > (size_t)max_mib << 20)
			err = fail(EFBIG, "%s: %s may have at most %u MiB", path, what, max_mib);
	}
	if (!err && ferror(file))
		err = fail_errno("cannot read '%s' as %s", path, what);
	if (!is_stdin)
		fclose(file);
	g_string_erase(all, 0, (gssize)byte_order_mark_size(all->str));
	*text = err ? NULL : g_string_free(g_steal_pointer(&all), false);
	return err;
}
