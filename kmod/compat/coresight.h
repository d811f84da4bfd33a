/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KMOD_COMPAT_CORESIGHT_H
#define KMOD_COMPAT_CORESIGHT_H

#include <linux/coresight.h>

#ifndef HAVE_CORESIGHT_ENABLE_SYSFS
#define coresight_enable_sysfs coresight_enable
#define coresight_disable_sysfs coresight_disable
#endif

#ifndef HAVE_CORESIGHT_SINK_ACTIVATED
#define sysfs_sink_activated activated
#endif

/* The devices that @csdev is connected to. An output is NULL until its device has been probed. */
#ifdef HAVE_CORESIGHT_OUT_CONNS
#define coresight_nr_outputs(csdev) ((csdev)->pdata->nr_outconns)
#define coresight_output(csdev, i) READ_ONCE((csdev)->pdata->out_conns[i]->dest_dev)
#else
#define coresight_nr_outputs(csdev) ((csdev)->pdata->nr_outport)
#define coresight_output(csdev, i) READ_ONCE((csdev)->pdata->conns[i].child_dev)
#endif

#ifdef HAVE_CORESIGHT_GET_MODE
#define coresight_etr_in_sysfs_mode(csdev) (coresight_get_mode(csdev) == CS_MODE_SYSFS)
#define coresight_unit_in_sysfs_mode(csdev) (coresight_get_mode(csdev) == CS_MODE_SYSFS)
#else
/*
 * Says only whether the device is enabled. A trace unit that perf uses does not count as enabled,
 * but its sink does.
 */
#define coresight_get_mode(csdev) READ_ONCE((csdev)->enable)
#define coresight_unit_in_sysfs_mode(csdev) coresight_get_mode(csdev)
bool coresight_etr_in_sysfs_mode(struct coresight_device *csdev);
#endif

/* How many enabled paths end in a sink. The field is an int, an atomic_t, or a pointer to one. */
#define coresight_sink_users(csdev)                    \
	READ_ONCE(*(int *)_Generic((csdev)->refcnt,    \
			  atomic_t *: (csdev)->refcnt, \
			  default: &(csdev)->refcnt))

/* Does the sink's part of disabling a path. */
static inline void coresight_drop_sink_user(struct coresight_device *csdev)
{
	if (sink_ops(csdev)->disable(csdev))
		return;
#ifndef HAVE_CORESIGHT_GET_MODE
	csdev->enable = false;
#endif
}

/* Has the driver allocate the buffer of sysfs mode. Older drivers do that when the ETR is enabled. */
int coresight_etr_allocate_buffer(struct coresight_device *etr);

/*
 * Where each CPU has a fixed trace ID, which perf relies on, the "reset" attribute of an ETM changes
 * the ID to the CPU's number plus one. Call this to undo that.
 */
#ifndef HAVE_CORESIGHT_FIXED_TRACE_IDS
static inline void coresight_restore_trace_id(struct coresight_device *unit)
{
}
#else
void coresight_restore_trace_id(struct coresight_device *unit);
#endif

/* The type of etmv4_config.mode, which newer kernels have widened. Needs coresight_layout.h. */
#define ETM4_MODE_TYPE typeof(__builtin_choose_expr(SIZE_etmv4_config_mode == 8, (u64)0, (u32)0))

#endif /* KMOD_COMPAT_CORESIGHT_H */
