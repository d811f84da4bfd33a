/* SPDX-License-Identifier: GPL-2.0 */
/* The topology: the trace unit and the sink of each CPU, or the reason why it cannot be traced. */
#ifndef KMOD_ETM_TOPOLOGY_H
#define KMOD_ETM_TOPOLOGY_H

#include <linux/skbuff.h>

#include "etm/sink.h"

struct pc_route {
	struct coresight_device *unit; /* NULL if the CPU has no trace unit */
	struct coresight_device *sink; /* NULL unless the CPU can be traced */
	const struct pc_sink_ops *sink_ops; /* the back end of @sink */
	const char *why_unusable; /* a "keyword: sentence" if @sink is NULL */
};

struct pc_topology {
	struct pc_devices devices;
	struct pc_route routes[]; /* indexed by CPU */
};

/* Looks at the devices that exist now. Returns NULL if memory has run out. May sleep. */
struct pc_topology *pc_topology_get(void);
void pc_topology_put(struct pc_topology *topology);

/*
 * Remembers how the latest attempt to trace @cpu has gone: with a "keyword: sentence" if it has
 * failed, and otherwise with the size of the sink's buffer. Only the worker calls this.
 */
void pc_topology_set_outcome(int cpu, const char *failure, u32 buffer_size);

/*
 * Returns 0 if at least one CPU can be traced. Otherwise returns an error as provider.h defines it,
 * and sets @why. With @heed_failures, a CPU whose latest attempt has failed does not count.
 */
int pc_topology_check(const struct pc_topology *topology, bool heed_failures, const char **why);
/* Adds the SINK and CPU nests to a STATUS reply. */
int pc_topology_put_status(const struct pc_topology *topology, struct sk_buff *skb);

#endif /* KMOD_ETM_TOPOLOGY_H */
