// SPDX-License-Identifier: GPL-2.0
#include <linux/kobject.h>

#include "control/stats_sysfs.h"
#include "core/stats.h"

struct counter {
	struct kobj_attribute attr;
	atomic64_t *value;
};

static ssize_t counter_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	const struct counter *counter = container_of(attr, struct counter, attr);

	return sysfs_emit(page, "%lld\n", atomic64_read(counter->value));
}

#define COUNTER_AT(name, member)                                                          \
	(&(&(struct counter){ __ATTR(name, 0444, counter_show, NULL), &pc_stats.member }) \
		  ->attr.attr)
#define COUNTER(name) COUNTER_AT(name, name)

static struct attribute *counter_attrs[] = {
	COUNTER_AT(windows_periodic, windows[PROFCOLLECT_TRIGGER_PERIODIC]),
	COUNTER_AT(windows_manual, windows[PROFCOLLECT_TRIGGER_MANUAL]),
	COUNTER_AT(windows_exec, windows[PROFCOLLECT_TRIGGER_EXEC]),
	COUNTER_AT(windows_applaunch, windows[PROFCOLLECT_TRIGGER_APPLAUNCH]),
	COUNTER_AT(windows_record, windows[PROFCOLLECT_TRIGGER_RECORD]),
	COUNTER_AT(lost_copy, lost[PROFCOLLECT_LOSS_COPY]),
	COUNTER_AT(lost_wrap, lost[PROFCOLLECT_LOSS_WRAP]),
	COUNTER_AT(lost_ring_full, lost[PROFCOLLECT_LOSS_RING_FULL]),
	COUNTER_AT(lost_maps, lost[PROFCOLLECT_LOSS_MAPS]),
	COUNTER_AT(lost_sink, lost[PROFCOLLECT_LOSS_SINK]),
	COUNTER_AT(lost_samples, lost[PROFCOLLECT_LOSS_SAMPLES]),
	COUNTER_AT(lost_unit, lost[PROFCOLLECT_LOSS_UNIT]),
	COUNTER_AT(lost_guest, lost[PROFCOLLECT_LOSS_GUEST]),
	COUNTER_AT(lost_thinned, lost[PROFCOLLECT_LOSS_THINNED]),
	COUNTER(skipped_busy),
	COUNTER(skipped_cooldown),
	COUNTER(skipped_error),
	COUNTER(skipped_limit),
	COUNTER(skipped_recording),
	COUNTER(skipped_unavailable),
	COUNTER(bytes_captured),
	COUNTER(bytes_thinned),
	COUNTER(bytes_produced),
	COUNTER(bytes_delivered),
	COUNTER(bytes_dropped),
	COUNTER(bytes_queued),
	COUNTER(samples),
	COUNTER(exec_cuts),
	COUNTER(exec_cuts_refused),
	COUNTER(hold_timeouts),
	NULL,
};

const struct attribute_group pc_stats_group = { .name = "stats", .attrs = counter_attrs };
