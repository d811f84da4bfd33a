/* SPDX-License-Identifier: GPL-2.0 */
/* The list of sink back ends, and the choice among them. */
#ifndef KMOD_ETM_BACKENDS_H
#define KMOD_ETM_BACKENDS_H

#include "etm/sink.h"

/*
 * Returns the sink for @unit from the most preferred back end that has one, and sets @ops to that
 * back end. If no back end has one, returns NULL and sets @why to a "keyword: sentence".
 */
struct coresight_device *pc_backends_find_sink(const struct pc_devices *devices,
					       struct coresight_device *unit,
					       const struct pc_sink_ops **ops, const char **why);
/* Returns NULL if some back end may use @sink, and otherwise a "keyword: sentence". */
const char *pc_backends_why_unusable(const struct coresight_device *sink);

#endif /* KMOD_ETM_BACKENDS_H */
