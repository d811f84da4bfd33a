// SPDX-License-Identifier: GPL-2.0
#include <linux/bitops.h>
#include <linux/cpumask.h>
#include <linux/ctype.h>
#include <linux/kstrtox.h>
#include <linux/mutex.h>
#include <linux/sched/isolation.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "core/knobs.h"

#define ETR_PREFIX "tmc_etr"
#define TRBE_PREFIX "trbe"

/* An empty choice is "auto". */
struct sink_choice {
	u64 etrs; /* bit N is tmc_etrN */
	bool all_trbes;
	struct cpumask trbes;
};

/* Guards the next two variables. No other lock of the module is taken inside this one. */
static DEFINE_MUTEX(lists_lock);
static struct sink_choice chosen_sinks;
static struct cpumask chosen_cpus; /* empty is "auto" */

struct pc_knobs pc_knobs = {
	.enabled = 1,
	.collection_interval = 600,
	.sampling_period = 500,
	.exec_trace_freq = 2,
	.applaunch_trace_freq = 2,
	.trigger_cooldown = 30,
	.max_trace_limit = SZ_512M,
	.ring_limit = SZ_64M,
	.sink_buffer_size = SZ_4M,
	.flush_period = 100,
	.sample_frequency = 100,
};

static int device_number(const char *name, const char *prefix, unsigned int limit)
{
	size_t length = str_has_prefix(name, prefix);
	unsigned int number;

	if (!length || !isdigit(name[length]) || kstrtouint(name + length, 10, &number))
		return -1;
	return number < limit ? number : -1;
}

int pc_etr_number(const char *name)
{
	return device_number(name, ETR_PREFIX, BITS_PER_TYPE(chosen_sinks.etrs));
}

int pc_trbe_number(const char *name)
{
	return device_number(name, TRBE_PREFIX, nr_cpu_ids);
}

static bool names_sinks(const struct sink_choice *choice)
{
	return choice->etrs || choice->all_trbes || !cpumask_empty(&choice->trbes);
}

/* The sinks need not exist yet: their driver may be loaded later. */
static int parse_sinks(char *text, struct sink_choice *choice)
{
	const char *name;

	while ((name = strsep(&text, ", \t"))) {
		if (pc_etr_number(name) >= 0)
			choice->etrs |= BIT_ULL(pc_etr_number(name));
		else if (pc_trbe_number(name) >= 0)
			cpumask_set_cpu(pc_trbe_number(name), &choice->trbes);
		else if (!strcmp(name, TRBE_PREFIX))
			choice->all_trbes = true;
		else if (*name)
			return -EINVAL;
	}
	return names_sinks(choice) ? 0 : -EINVAL;
}

int pc_knobs_set_sinks(char *text)
{
	struct sink_choice *choice __free(kfree) = kzalloc(sizeof(*choice), GFP_KERNEL);

	if (!choice)
		return -ENOMEM;
	if (strcmp(text, "auto") && parse_sinks(text, choice))
		return -EINVAL;
	guard(mutex)(&lists_lock);
	chosen_sinks = *choice;
	return 0;
}

int pc_knobs_print_sinks(char *page)
{
	int length = 0, cpu;

	guard(mutex)(&lists_lock);
	if (!names_sinks(&chosen_sinks))
		return sysfs_emit(page, "auto\n");
	for (u64 etrs = chosen_sinks.etrs; etrs; etrs &= etrs - 1)
		length +=
			sysfs_emit_at(page, length, ETR_PREFIX "%u,", (unsigned int)__ffs64(etrs));
	if (chosen_sinks.all_trbes)
		length += sysfs_emit_at(page, length, TRBE_PREFIX ",");
	else
		for_each_cpu(cpu, &chosen_sinks.trbes)
			length += sysfs_emit_at(page, length, TRBE_PREFIX "%d,", cpu);
	page[length - 1] = '\n';
	return length;
}

bool pc_knobs_name_sinks(void)
{
	guard(mutex)(&lists_lock);
	return names_sinks(&chosen_sinks);
}

bool pc_knobs_allow_sink(const char *name)
{
	int etr = pc_etr_number(name), trbe = pc_trbe_number(name);

	guard(mutex)(&lists_lock);
	if (!names_sinks(&chosen_sinks))
		return true;
	if (etr >= 0)
		return chosen_sinks.etrs & BIT_ULL(etr);
	return trbe >= 0 && (chosen_sinks.all_trbes || cpumask_test_cpu(trbe, &chosen_sinks.trbes));
}

int pc_knobs_set_cpus(char *text)
{
	struct cpumask *cpus __free(kfree) = kzalloc(cpumask_size(), GFP_KERNEL);

	if (!cpus)
		return -ENOMEM;
	if (strcmp(text, "auto")) {
		/* cpulist_parse() would ignore everything after a newline. */
		int err = strchr(text, '\n') ? -EINVAL : cpulist_parse(text, cpus);

		if (err || cpumask_empty(cpus))
			return err == -ERANGE ? err : -EINVAL;
	}
	guard(mutex)(&lists_lock);
	cpumask_copy(&chosen_cpus, cpus);
	return 0;
}

int pc_knobs_print_cpus(char *page)
{
	guard(mutex)(&lists_lock);
	if (cpumask_empty(&chosen_cpus))
		return sysfs_emit(page, "auto\n");
	return sysfs_emit(page, "%*pbl\n", cpumask_pr_args(&chosen_cpus));
}

const char *pc_knobs_why_cpu_excluded(int cpu)
{
	guard(mutex)(&lists_lock);
	if (!cpumask_empty(&chosen_cpus))
		return cpumask_test_cpu(cpu, &chosen_cpus) ?
			       NULL :
			       "excluded: the \"cpus\" knob does not name this CPU";
	if (!housekeeping_test_cpu(cpu, HK_TYPE_DOMAIN) ||
	    !housekeeping_test_cpu(cpu, HK_TYPE_TICK))
		return "excluded: this CPU is isolated, and the \"cpus\" knob does not name it";
	return NULL;
}
