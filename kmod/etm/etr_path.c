// SPDX-License-Identifier: GPL-2.0
#include "core/knobs.h"
#include "etm/etr_buffer.h"
#include "etm/etr_path.h"

/* Bounds the recursion, in case the firmware describes a loop of connections. */
#define MAX_PATH_LENGTH 16

struct search {
	const struct pc_devices *devices;
	bool met_activated_sink;
	const char *why; /* the last ETR was passed over */
};

/* Vendors' kernels rename devices, so go by the driver. */
bool pc_etr_handles(const struct coresight_device *csdev)
{
	return csdev->type == CORESIGHT_DEV_TYPE_SINK &&
	       csdev->subtype.sink_subtype == CORESIGHT_DEV_SUBTYPE_SINK_SYSMEM &&
	       str_has_prefix(dev_driver_string(csdev->dev.parent), "coresight-tmc");
}

const char *pc_etr_why_unusable(const struct coresight_device *csdev)
{
	if (!pc_knobs_allow_sink(dev_name(&csdev->dev), false))
		return PC_WHY_SINK_EXCLUDED;
	return pc_etr_layout_is_plausible(csdev) ? NULL : pc_why_wrong_layout;
}

static void pass_over(struct search *search, const char *why)
{
	/* A busy ETR can become free, so that reason matters most. */
	if (search->why != pc_why_busy)
		search->why = why;
}

/*
 * Searches depth first, as the CoreSight core does when it builds the path. The core stops at the
 * first sink that has been activated, so no ETR after such a sink can be reached.
 */
static struct coresight_device *find_downstream(struct search *search,
						struct coresight_device *csdev, bool path_is_busy,
						int depth)
{
	if (pc_device_is_sink(csdev)) {
		search->met_activated_sink |= csdev->sysfs_sink_activated;
		path_is_busy |= coresight_get_mode(csdev);
	}
	if (pc_etr_handles(csdev)) {
		const char *why = pc_etr_why_unusable(csdev);

		if (!why && !path_is_busy && !search->met_activated_sink)
			return csdev;
		pass_over(search, why ?: pc_why_busy);
	}
	for (int i = 0; depth < MAX_PATH_LENGTH && i < coresight_nr_outputs(csdev); i++) {
		struct coresight_device *next = coresight_output(csdev, i);

		if (!pc_devices_contain(search->devices, next))
			continue;
		next = find_downstream(search, next, path_is_busy, depth + 1);
		if (next)
			return next;
	}
	return NULL;
}

struct coresight_device *pc_etr_find_sink(const struct pc_devices *devices,
					  struct coresight_device *unit, const char **why)
{
	struct search search = { .devices = devices };
	struct coresight_device *sink = find_downstream(&search, unit, false, 0);

	if (sink)
		return sink;
	if (search.why == pc_why_busy || search.why == pc_why_wrong_layout)
		*why = search.why;
	else if (pc_knobs_name_sinks())
		*why = "no-sink: no ETR that the \"sinks\" knob names can be reached";
	else
		*why = "no-sink: no ETR can be reached; are the TMC, funnel and replicator drivers loaded?";
	return NULL;
}
