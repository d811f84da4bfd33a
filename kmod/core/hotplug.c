// SPDX-License-Identifier: GPL-2.0
#include <linux/cpuhotplug.h>

#include "core/hotplug.h"

static struct cpumask changed_cpus;
static void (*wake)(void);
static int state;

static int on_change(unsigned int cpu)
{
	cpumask_set_cpu(cpu, &changed_cpus);
	wake();
	return 0;
}

int pc_hotplug_init(void (*wake_worker)(void))
{
	wake = wake_worker;
	state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, KBUILD_MODNAME ":online", on_change,
					  on_change);
	return min(state, 0);
}

void pc_hotplug_uninit(void)
{
	cpuhp_remove_state_nocalls(state);
}

void pc_hotplug_forget_changes(void)
{
	cpumask_clear(&changed_cpus);
}

const struct cpumask *pc_hotplug_changed_cpus(void)
{
	return &changed_cpus;
}
