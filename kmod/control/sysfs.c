// SPDX-License-Identifier: GPL-2.0
#include <linux/ctype.h>
#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "control/stats_sysfs.h"
#include "control/sysfs.h"
#include "core/knobs.h"
#include "uapi/profcollect_record.h"
#include "window/schedule.h"

#define SECONDS_PER_WEEK (7 * 24 * 60 * 60)

struct knob_type {
	/* @text is trimmed and in lower case. The function may overwrite it. */
	int (*parse)(char *text, u64 *value);
	int (*print)(char *page, u64 value);
	/* A list has these two instead, and no field in struct pc_knobs. */
	int (*set_list)(char *text);
	int (*print_list)(char *page);
};

struct knob {
	struct kobj_attribute attr;
	const struct knob_type *type;
	u64 *value;
	u64 min;
	u64 max;
};

static struct kobject *directory;

static int parse_number(char *text, u64 *value)
{
	return kstrtou64(text, 10, value);
}

static int print_number(char *page, u64 value)
{
	return sysfs_emit(page, "%llu\n", value);
}

/* kstrtobool() looks only at the first characters, and would accept "10" and "nonsense". */
static int parse_bool(char *text, u64 *value)
{
	static const char *const words[] = { "0",   "1",   "n",	 "y",	  "no",
					     "yes", "off", "on", "false", "true" };
	int index = match_string(words, ARRAY_SIZE(words), text);

	if (index < 0)
		return index;
	*value = index % 2;
	return 0;
}

/* memparse() would read "010" as octal, and ignore overflow. */
static int parse_size(char *text, u64 *value)
{
	static const char units[] = "kmg";
	char *suffix = text + strspn(text, "0123456789");
	const char *unit = strchr(units, *suffix);
	unsigned int shift = 0;
	int err;

	if (*suffix) {
		if (!unit || suffix[1])
			return -EINVAL;
		shift = 10 * (unit - units + 1);
		*suffix = '\0';
	}
	err = parse_number(text, value);
	if (err)
		return err;
	return check_shl_overflow(*value, shift, value) ? -ERANGE : 0;
}

static const char *const provider_names[] = {
	[PROFCOLLECT_PROVIDER_NONE] = "auto",
	[PROFCOLLECT_PROVIDER_ETM] = "etm",
	[PROFCOLLECT_PROVIDER_SAMPLING] = "sampling",
};

static int parse_provider(char *text, u64 *value)
{
	int index = match_string(provider_names, ARRAY_SIZE(provider_names), text);

	if (index < 0)
		return index;
	*value = index;
	return 0;
}

static int print_provider(char *page, u64 value)
{
	return sysfs_emit(page, "%s\n", provider_names[value]);
}

/* From PROFCOLLECT_SCOPE_USER on. */
static const char *const scope_names[] = { "user", "kernel", "all" };

static int parse_scope(char *text, u64 *value)
{
	int index = match_string(scope_names, ARRAY_SIZE(scope_names), text);

	if (index < 0)
		return index;
	*value = PROFCOLLECT_SCOPE_USER + index;
	return 0;
}

static int print_scope(char *page, u64 value)
{
	return sysfs_emit(page, "%s\n", scope_names[value - PROFCOLLECT_SCOPE_USER]);
}

static const struct knob_type number_type = { parse_number, print_number };
static const struct knob_type boolean_type = { parse_bool, print_number };
static const struct knob_type size_type = { parse_size, print_number };
static const struct knob_type provider_type = { parse_provider, print_provider };
static const struct knob_type scope_type = { parse_scope, print_scope };
static const struct knob_type sinks_type = { .set_list = pc_knobs_set_sinks,
					     .print_list = pc_knobs_print_sinks };
static const struct knob_type cpus_type = { .set_list = pc_knobs_set_cpus,
					    .print_list = pc_knobs_print_cpus };

static int knob_set(const struct knob *knob, const char *input)
{
	char *copy __free(kfree) = kstrdup(input, GFP_KERNEL);
	u64 value;
	int err;

	if (!copy)
		return -ENOMEM;
	for (char *c = copy; *c; c++)
		*c = tolower(*c);
	if (knob->type->set_list)
		return knob->type->set_list(strim(copy));
	err = knob->type->parse(strim(copy), &value);
	if (err)
		return err;
	if (value < knob->min || value > knob->max)
		return -ERANGE;
	WRITE_ONCE(*knob->value, value);
	return 0;
}

static ssize_t knob_store(struct kobject *kobj, struct kobj_attribute *attr, const char *text,
			  size_t size)
{
	int err;

	if (memchr(text, '\0', size))
		return -EINVAL;
	err = knob_set(container_of(attr, struct knob, attr), text);
	if (err)
		return err;
	pc_schedule_update();
	return size;
}

static ssize_t knob_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	const struct knob *knob = container_of(attr, struct knob, attr);

	if (knob->type->print_list)
		return knob->type->print_list(page);
	return knob->type->print(page, READ_ONCE(*knob->value));
}

static int parameter_set(const char *text, const struct kernel_param *parameter)
{
	return knob_set(parameter->arg, text);
}

static int parameter_get(char *page, const struct kernel_param *parameter)
{
	struct knob *knob = parameter->arg;

	return knob_show(NULL, &knob->attr, page);
}

static const struct kernel_param_ops parameter_ops = { .set = parameter_set, .get = parameter_get };

/* Defines the sysfs file and the module parameter of a knob. */
#define DEFINE_KNOB(name, kind, description, ...)                                             \
	static struct knob name##_knob = { .attr = __ATTR(name, 0644, knob_show, knob_store), \
					   .type = &kind##_type,                              \
					   __VA_ARGS__ };                                     \
	module_param_cb(name, &parameter_ops, &name##_knob, 0444);                            \
	MODULE_PARM_DESC(name, description)

#define KNOB(name, kind, minimum, maximum, description)                               \
	DEFINE_KNOB(name, kind, description, .value = &pc_knobs.name, .min = minimum, \
		    .max = maximum)
#define LIST_KNOB(name, description) DEFINE_KNOB(name, name, description)

KNOB(enabled, boolean, 0, 1, "Start windows automatically");
KNOB(collection_interval, number, 0, SECONDS_PER_WEEK,
     "Seconds between periodic windows; 0 turns them off");
KNOB(sampling_period, number, 1, PC_MAX_WINDOW_MS, "Length of a window, in milliseconds");
KNOB(exec_trace_freq, number, 0, 100, "Percentage of matching execs that start a window");
KNOB(applaunch_trace_freq, number, 0, 100,
     "Percentage of matching app launches that start a window");
KNOB(trigger_cooldown, number, 0, SECONDS_PER_WEEK,
     "Seconds after a launch's window in which launches start no window");
KNOB(max_trace_limit, size, 0, S64_MAX, "Maximum bytes of unprocessed trace to keep");
KNOB(ring_limit, size, 0, S64_MAX, "Maximum bytes of kernel memory for the ring");
KNOB(window_limit, size, 0, S64_MAX,
     "Maximum bytes of trace that a periodic or manual window stores; 0 is the ring's room");
KNOB(provider, provider, 0, U64_MAX, "What fills a window: auto, etm or sampling");
LIST_KNOB(cpus, "The CPUs to trace: auto, or a list such as 0-3,8");
LIST_KNOB(sinks, "The sinks to use: auto, or names such as tmc_etr0,trbe1; trbe is every TRBE");
KNOB(sink_buffer_size, size, SZ_4K, SZ_1G, "Size of each sink's buffer, in bytes");
KNOB(sink_memory_limit, size, 0, S64_MAX,
     "Maximum bytes of all buffers of one window; 0 is 16 times sink_buffer_size");
KNOB(allow_untested_kernel, boolean, 0, 1,
     "Use TRBE on a version of Linux on which it has not been tested");
KNOB(sync_period, size, 256, SZ_1M, "Bytes of an ETR's trace between two synchronisations");
KNOB(allow_stalls, boolean, 0, 1, "Let a trace unit that feeds an ETR stall its CPU, not overflow");
KNOB(timestamps, boolean, 0, 1, "Put time into the trace");
KNOB(trace_scope, scope, 0, U64_MAX, "What is traced: user, kernel or all");
KNOB(flush_period, number, 0, PC_MAX_WINDOW_MS,
     "Maximum milliseconds between copies of a sink; 0 copies only when a window ends");
KNOB(sample_frequency, number, 1, PC_MAX_FREQUENCY, "Samples per second on each CPU");

static ssize_t state_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", pc_schedule_state());
}

static struct kobj_attribute state_attr = __ATTR_RO(state);

static struct attribute *knob_attrs[] = {
	&enabled_knob.attr.attr,
	&collection_interval_knob.attr.attr,
	&sampling_period_knob.attr.attr,
	&exec_trace_freq_knob.attr.attr,
	&applaunch_trace_freq_knob.attr.attr,
	&trigger_cooldown_knob.attr.attr,
	&max_trace_limit_knob.attr.attr,
	&ring_limit_knob.attr.attr,
	&window_limit_knob.attr.attr,
	&provider_knob.attr.attr,
	&cpus_knob.attr.attr,
	&sinks_knob.attr.attr,
	&sink_buffer_size_knob.attr.attr,
	&sink_memory_limit_knob.attr.attr,
	&allow_untested_kernel_knob.attr.attr,
	&sync_period_knob.attr.attr,
	&allow_stalls_knob.attr.attr,
	&timestamps_knob.attr.attr,
	&trace_scope_knob.attr.attr,
	&flush_period_knob.attr.attr,
	&sample_frequency_knob.attr.attr,
	&state_attr.attr,
	NULL,
};

static const struct attribute_group knob_group = { .attrs = knob_attrs };
static const struct attribute_group *groups[] = { &knob_group, &pc_stats_group, NULL };

int pc_sysfs_init(void)
{
	int err;

	directory = kobject_create_and_add(KBUILD_MODNAME, kernel_kobj);
	if (!directory)
		return -ENOMEM;
	err = sysfs_create_groups(directory, groups);
	if (err)
		kobject_put(directory);
	return err;
}

void pc_sysfs_uninit(void)
{
	sysfs_remove_groups(directory, groups);
	kobject_put(directory);
}
