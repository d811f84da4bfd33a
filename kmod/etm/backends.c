// SPDX-License-Identifier: GPL-2.0
#include "etm/backends.h"
#include "etm/etr.h"
#include "etm/trbe.h"

/* In order of preference. TRBE has errata on several CPUs, and needs a private perf structure. */
static const struct pc_sink_ops *const backends[] = {
#ifdef HAVE_ETR
	&pc_etr_ops,
#endif
	&pc_trbe_ops,
};

struct coresight_device *pc_backends_find_sink(const struct pc_devices *devices,
					       struct coresight_device *unit,
					       const struct pc_sink_ops **ops, const char **why)
{
	bool busy = false;

	if (!IS_ENABLED(HAVE_ETR))
		*why = "no-sink: the module was built for a kernel without the ETR's driver, coresight-tmc";
	for (size_t i = 0; i < ARRAY_SIZE(backends); i++) {
		struct coresight_device *sink = backends[i]->find_sink(devices, unit, why);

		if (sink) {
			*ops = backends[i];
			*why = NULL;
			return sink;
		}
		busy |= *why == pc_why_busy;
	}
	if (busy)
		*why = pc_why_busy;
	return NULL;
}

const char *pc_backends_why_unusable(const struct coresight_device *sink)
{
	for (size_t i = 0; i < ARRAY_SIZE(backends); i++)
		if (backends[i]->handles(sink))
			return backends[i]->why_unusable(sink);
	return "no-sink: only a TMC-ETR or a TRBE is supported";
}
