/* SPDX-License-Identifier: GPL-2.0 */
/* The CoreSight devices that the drivers have probed, and the way from each CPU to a sink. */
#ifndef KMOD_ETM_TOPOLOGY_H
#define KMOD_ETM_TOPOLOGY_H

#include <linux/skbuff.h>

#include "etm/sink.h"

struct pc_route {
	struct coresight_device *unit;
	struct coresight_device *sink; /* NULL unless the CPU can be traced */
	const struct pc_sink_ops *sink_ops;
	const char *why_unusable; /* "keyword: sentence" */
};

struct pc_topology {
	struct pc_devices devices;
	struct pc_route routes[]; /* by CPU */
};

/* NULL if memory is short. */
struct pc_topology *pc_topology_get(void);
void pc_topology_put(struct pc_topology *topology);

/* Fails with -ENODEV unless some CPU can be traced. */
int pc_topology_check(const struct pc_topology *topology, const char **why);
/* Adds the SINK and CPU nests of a status reply. */
int pc_topology_put_status(const struct pc_topology *topology, struct sk_buff *skb);

#endif /* KMOD_ETM_TOPOLOGY_H */
