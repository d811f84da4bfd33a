// SPDX-License-Identifier: GPL-2.0
#include "etm/backends.h"
#include "etm/etr.h"

#define WHY_TRBE "no-sink: TRBE is not supported yet, and no ETR can be reached"
#define WHY_NO_BACKEND "no-sink: only a TMC-ETR is supported"

/* In order of preference. */
static const struct pc_sink_ops *const backends[] = { &pc_etr_ops };

static bool is_trbe(const struct coresight_device *csdev)
{
	return pc_device_is_sink(csdev) &&
	       csdev->subtype.sink_subtype == CORESIGHT_DEV_SUBTYPE_SINK_PERCPU_SYSMEM;
}

struct coresight_device *pc_backends_find_sink(const struct pc_devices *devices,
					       struct coresight_device *unit,
					       const struct pc_sink_ops **ops, const char **why)
{
	const char *why_not;

	for (size_t i = 0; i < ARRAY_SIZE(backends); i++) {
		struct coresight_device *sink = backends[i]->find_sink(devices, unit, &why_not);

		if (sink) {
			*ops = backends[i];
			return sink;
		}
	}
	*why = why_not;
	pc_devices_for_each(csdev, devices)
		if (is_trbe(csdev))
			*why = WHY_TRBE;
	return NULL;
}

const char *pc_backends_why_unusable(const struct coresight_device *sink)
{
	for (size_t i = 0; i < ARRAY_SIZE(backends); i++)
		if (backends[i]->handles(sink))
			return backends[i]->why_unusable(sink);
	return is_trbe(sink) ? WHY_TRBE : WHY_NO_BACKEND;
}
