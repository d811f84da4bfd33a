// SPDX-License-Identifier: GPL-2.0
#include <linux/percpu.h>
#include <linux/smp.h>

#include "etm/guests.h"
#include "tasks/probes.h"

static DEFINE_PER_CPU(bool, entered_guest);
static unsigned int nr_watchers;

static void on_guest_entry(void *unused, unsigned long guest_pc)
{
	this_cpu_write(entered_guest, true);
}

/* The tracepoint's header is private to KVM, so PC_PROBE() cannot check this prototype. */
static struct pc_probe probe = { .name = "kvm_entry", .function = on_guest_entry };

int pc_guests_watch(void)
{
	int err = IS_ENABLED(CONFIG_KVM) && !nr_watchers ? pc_probes_attach(&probe, 1) : 0;

	nr_watchers += !err;
	return err;
}

/* The probe uses only static data, so nothing has to wait for it until the module is unloaded. */
void pc_guests_unwatch(void)
{
	if (!--nr_watchers && IS_ENABLED(CONFIG_KVM))
		pc_probes_detach(&probe, 1);
}

bool pc_guests_ran_on(int cpu)
{
	return READ_ONCE(per_cpu(entered_guest, cpu));
}

void pc_guests_forget_stopped(int cpu)
{
	WRITE_ONCE(per_cpu(entered_guest, cpu), false);
}

static void forget_on_this_cpu(void *unused)
{
	this_cpu_write(entered_guest, false);
}

bool pc_guests_forget(int cpu)
{
	if (!pc_guests_ran_on(cpu))
		return false;
	/* The interrupt makes a running guest exit, so it sets the flag again when it resumes. */
	smp_call_function_single(cpu, forget_on_this_cpu, NULL, true);
	return true;
}
