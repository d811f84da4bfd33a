/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the ETR that a trace unit can reach. These are operations of struct pc_sink_ops. */
#ifndef KMOD_ETM_ETR_PATH_H
#define KMOD_ETM_ETR_PATH_H

#include "etm/sink.h"

bool pc_etr_handles(const struct coresight_device *csdev);
const char *pc_etr_why_unusable(const struct coresight_device *csdev);
struct coresight_device *pc_etr_find_sink(const struct pc_devices *devices,
					  struct coresight_device *unit, const char **why);

#endif /* KMOD_ETM_ETR_PATH_H */
