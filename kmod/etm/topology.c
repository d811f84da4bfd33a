// SPDX-License-Identifier: GPL-2.0
#include <generated/utsrelease.h>
#include <linux/utsname.h>
#include <net/netlink.h>

#include "core/knobs.h"
#include "etm/attribute.h"
#include "etm/backends.h"
#include "etm/topology.h"
#include "etm/unit.h"
#include "uapi/profcollect_netlink.h"

struct outcome {
	const char *failure;
	u32 buffer_size;
};

static DEFINE_PER_CPU(struct outcome, outcomes);

static void find_route(struct pc_topology *topology, struct coresight_device *unit)
{
	/* Only the sysfs attribute gives the CPU in the same way on every kernel version. */
	u32 cpu = pc_attribute_read(unit, "cpu");
	struct pc_route *route = &topology->routes[cpu];

	route->unit = unit;
	if (!cpu_online(cpu))
		return;
	/* Check the knob first: reading a register of the trace unit interrupts its CPU. */
	route->why_unusable = pc_knobs_why_cpu_excluded(cpu) ?: pc_unit_why_unusable(unit);
	if (route->why_unusable)
		return;
	route->sink = pc_backends_find_sink(&topology->devices, unit, &route->sink_ops,
					    &route->why_unusable);
	/*
	 * Never share a trace unit: enabling one that is already enabled succeeds, and disabling it
	 * afterwards would end the other user's trace.
	 */
	if (route->sink && coresight_get_mode(unit)) {
		route->sink = NULL;
		route->why_unusable = pc_why_busy;
	}
}

static const char *why_kernel_unusable(void)
{
	if (!IS_ENABLED(CONFIG_PID_IN_CONTEXTIDR))
		return "unsupported: trace has no thread IDs without CONFIG_PID_IN_CONTEXTIDR";
	/*
	 * CONFIG_MODVERSIONS lets the module load into another release, but does not check the
	 * layout of the drivers' private structures.
	 */
	if (strcmp(init_utsname()->release, UTS_RELEASE))
		return "unsupported: the module was built for another kernel, " UTS_RELEASE;
	return NULL;
}

struct pc_topology *pc_topology_get(void)
{
	struct pc_topology *topology =
		kzalloc(struct_size(topology, routes, nr_cpu_ids), GFP_KERNEL);
	const char *why_unusable = why_kernel_unusable();
	int cpu;

	if (!topology)
		return NULL;
	if (pc_devices_get(&topology->devices)) {
		kfree(topology);
		return NULL;
	}
	for_each_possible_cpu(cpu)
		topology->routes[cpu].why_unusable =
			why_unusable ?:
				"no-device: no trace unit has been probed; is coresight-etm4x loaded?";
	pc_devices_for_each(csdev, &topology->devices)
		if (!why_unusable && coresight_is_percpu_source(csdev))
			find_route(topology, csdev);
	return topology;
}

void pc_topology_put(struct pc_topology *topology)
{
	pc_devices_put(&topology->devices);
	kfree(topology);
}

void pc_topology_set_outcome(int cpu, const char *failure, u32 buffer_size)
{
	WRITE_ONCE(per_cpu(outcomes, cpu).failure, failure);
	WRITE_ONCE(per_cpu(outcomes, cpu).buffer_size, buffer_size);
}

static const char *why_not_traced(const struct pc_topology *topology, int cpu)
{
	return topology->routes[cpu].why_unusable ?: READ_ONCE(per_cpu(outcomes, cpu).failure);
}

int pc_topology_check(const struct pc_topology *topology, bool heed_failures, const char **why)
{
	const char *curable = NULL;
	int cpu;

	*why = topology->routes[cpumask_first(cpu_online_mask)].why_unusable;
	for_each_online_cpu(cpu) {
		const struct pc_route *route = &topology->routes[cpu];
		const char *reason = heed_failures ? why_not_traced(topology, cpu) :
						     route->why_unusable;

		if (!reason)
			return 0;
		if (pc_error_of_reason(reason) != -ENODEV)
			curable = reason;
		else if (route->unit && !pc_knobs_why_cpu_excluded(cpu))
			*why = reason;
	}
	*why = curable ?: *why;
	return pc_error_of_reason(*why);
}

static int put_buffer_size(const struct pc_topology *topology, struct sk_buff *skb,
			   const struct coresight_device *sink)
{
	int cpu;

	for_each_online_cpu(cpu) {
		u32 size = READ_ONCE(per_cpu(outcomes, cpu).buffer_size);

		if (topology->routes[cpu].sink == sink && size)
			return nla_put_u32(skb, PROFCOLLECT_A_DEVICE_BUFFER_SIZE, size);
	}
	return 0;
}

static const char *why_unused(const struct pc_topology *topology,
			      const struct coresight_device *sink)
{
	int cpu;

	for_each_online_cpu(cpu)
		if (topology->routes[cpu].sink == sink)
			return NULL;
	return pc_backends_why_unusable(sink) ?: "unused: no CPU is traced to this sink";
}

static int put_name(struct sk_buff *skb, int type, const struct coresight_device *csdev)
{
	return csdev ? nla_put_string(skb, type, dev_name(&csdev->dev)) : 0;
}

static int end_nest(struct sk_buff *skb, struct nlattr *nest, const char *reason)
{
	if (reason && nla_put_string(skb, PROFCOLLECT_A_DEVICE_REASON, reason))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

int pc_topology_put_status(const struct pc_topology *topology, struct sk_buff *skb)
{
	struct nlattr *nest;
	int cpu;

	pc_devices_for_each(csdev, &topology->devices) {
		if (!pc_device_is_sink(csdev))
			continue;
		nest = nla_nest_start(skb, PROFCOLLECT_A_SINK);
		if (!nest || put_name(skb, PROFCOLLECT_A_DEVICE_NAME, csdev) ||
		    put_buffer_size(topology, skb, csdev) ||
		    end_nest(skb, nest, why_unused(topology, csdev)))
			return -EMSGSIZE;
	}
	for_each_online_cpu(cpu) {
		const struct pc_route *route = &topology->routes[cpu];

		nest = nla_nest_start(skb, PROFCOLLECT_A_CPU);
		if (!nest || nla_put_u32(skb, PROFCOLLECT_A_DEVICE_CPU, cpu) ||
		    put_name(skb, PROFCOLLECT_A_DEVICE_NAME, route->unit) ||
		    put_name(skb, PROFCOLLECT_A_DEVICE_SINK, route->sink) ||
		    end_nest(skb, nest, why_not_traced(topology, cpu)))
			return -EMSGSIZE;
	}
	return 0;
}
