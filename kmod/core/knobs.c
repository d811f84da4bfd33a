// SPDX-License-Identifier: GPL-2.0
#include <linux/cpumask.h>
#include <linux/ctype.h>
#include <linux/mutex.h>
#include <linux/sched/isolation.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "core/knobs.h"
#include "uapi/profcollect_record.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_-."

/* Guards the next two variables. No other lock of the module is taken inside this one. */
static DEFINE_MUTEX(lists_lock);
static char chosen_sinks[SZ_4K]; /* sorted names with commas between; empty is "auto" */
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
	.sync_period = SZ_1K,
	.trace_scope = PROFCOLLECT_SCOPE_USER,
	.flush_period = 100,
	.sample_frequency = 100,
};

/* Sorts tmc_etr2 before tmc_etr10. */
static int compare_names(const void *a, const void *b)
{
	const char *name_a = *(char *const *)a, *name_b = *(char *const *)b;

	return (int)(strlen(name_a) - strlen(name_b)) ?: strcmp(name_a, name_b);
}

static bool is_device_name(const char *name)
{
	return isalpha(*name) && !name[strspn(name, NAME_CHARACTERS)] && strcmp(name, "auto");
}

/* The sinks need not exist yet: their driver may be loaded later. Returns the number of names. */
static int split_names(char *text, char **names)
{
	int count = 0;
	char *name;

	while ((name = strsep(&text, ", \t"))) {
		if (!*name)
			continue;
		if (!is_device_name(name))
			return -EINVAL;
		names[count++] = name;
	}
	return count ?: -EINVAL;
}

int pc_knobs_set_sinks(char *text)
{
	size_t length = strlen(text);
	char **names __free(kfree) = kmalloc_array(length / 2 + 1, sizeof(*names), GFP_KERNEL);
	char *at = chosen_sinks;
	int count;

	if (!names)
		return -ENOMEM;
	if (length > sizeof(chosen_sinks) - 2)
		return -E2BIG;
	count = strcmp(text, "auto") ? split_names(text, names) : 0;
	if (count < 0)
		return count;
	sort(names, count, sizeof(*names), compare_names, NULL);

	guard(mutex)(&lists_lock);
	*at = '\0';
	for (int i = 0; i < count; i++)
		if (!i || strcmp(names[i], names[i - 1]))
			at += sprintf(at, "%s%s", i ? "," : "", names[i]);
	return 0;
}

int pc_knobs_print_sinks(char *page)
{
	guard(mutex)(&lists_lock);
	return sysfs_emit(page, "%s\n", *chosen_sinks ? chosen_sinks : "auto");
}

bool pc_knobs_name_sinks(void)
{
	guard(mutex)(&lists_lock);
	return *chosen_sinks;
}

static bool is_chosen(const char *name)
{
	for (const char *at = chosen_sinks; *at; at += *at == ',') {
		size_t length = strcspn(at, ",");

		if (!strncasecmp(at, name, length) && !name[length])
			return true;
		at += length;
	}
	return false;
}

bool pc_knobs_allow_sink(const char *name, bool is_trbe)
{
	guard(mutex)(&lists_lock);
	return !*chosen_sinks || is_chosen(name) || (is_trbe && is_chosen("trbe"));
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
