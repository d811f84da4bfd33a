// SPDX-License-Identifier: GPL-2.0
#include "board_options.h"

#include <glib.h>
#include <sys/sysinfo.h>

bool board_has(const char *option)
{
	g_autofree char *options = g_strconcat(" ", g_getenv("BOARD_OPTIONS") ?: "", " ", NULL);
	g_autofree char *wanted = g_strconcat(" ", option, " ", NULL);

	return strstr(options, wanted);
}

static bool has_option_for_cpu(const char *option, unsigned int cpu)
{
	g_autofree char *wanted = g_strdup_printf("%s %u", option, cpu);

	return board_has(wanted);
}

unsigned int board_cpus(void)
{
	return get_nprocs_conf();
}

bool board_has_coresight(void)
{
	return !board_has("--no-coresight") && !board_has("--arch x86_64");
}

bool board_has_pmu(void)
{
	return !board_has("--no-pmu") && !board_has("--arch x86_64");
}

bool board_has_etm(unsigned int cpu)
{
	return board_has_coresight() && !has_option_for_cpu("--no-etm", cpu);
}

bool board_can_trace(unsigned int cpu)
{
	return !board_why_untraced(cpu);
}

const char *board_why_untraced(unsigned int cpu)
{
	if (!board_has_etm(cpu))
		return "no-device";
	if (has_option_for_cpu("--locked-etm", cpu))
		return "not-authorised";
	return has_option_for_cpu("--claimed-etm", cpu) ? "claimed" : NULL;
}
