// SPDX-License-Identifier: GPL-2.0
#include "commands.h"

#include "support.h"

void command_failed(const char *message)
{
	fail_msg("%s", message);
}

const char *helper_path(void)
{
	const char *path = getenv("PROFCOLLECTCTL");

	if (!path)
		fail_msg("PROFCOLLECTCTL is not set: run this test with make unit-NAME");
	return path;
}

const char *script(const char *name)
{
	g_autofree char *top = g_get_current_dir();

	return argf("%s/tools/testing/unit/scripts/%s", top, name);
}
