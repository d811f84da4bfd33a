// SPDX-License-Identifier: GPL-2.0
#include "util/kallsyms.h"

#include <stdio.h>

int kallsyms_read(const char *path, kallsyms_fn fn, void *context)
{
	FILE *file = fopen(path, "re");
	g_autofree char *line = NULL;
	size_t room = 0;

	if (!file)
		return negative(errno);
	/* A line has an address, a type and a name, and may end with a module's name. */
	while (getline(&line, &room, file) > 0) {
		char *rest, *name;
		u64 address = g_ascii_strtoull(line, &rest, 16);

		if (strlen(rest) < 4 || !strchr("tTwW", rest[1]) || rest[3] == '$')
			continue;
		name = rest + 3;
		name[strcspn(name, " \t\r\n")] = '\0';
		fn(context, address, name, g_ascii_isupper(rest[1]));
	}
	fclose(file);
	return 0;
}
