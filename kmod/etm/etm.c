// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a sink for each CPU, and drives those sinks through their back ends. The kernel's CoreSight
 * drivers stay in charge of the hardware.
 */
#include <linux/pm_qos.h>
#include <linux/property.h>
#include <net/netlink.h>

#include "core/record.h"
#include "core/thinning.h"
#include "etm/budget.h"
#include "etm/etm.h"
#include "etm/sink.h"
#include "etm/topology.h"
#include "etm/unit.h"
#include "uapi/profcollect_netlink.h"

#define WHY_BUSY "busy: CoreSight is in use by perf or through sysfs"
#define WHY_NO_MEMORY "error: cannot allocate the trace buffers; lower sink_buffer_size"

struct trace_unit {
	struct pc_sink *sink; /* NULL if the CPU is not traced */
	bool enabled;
	struct profcollect_source entry; /* for the SOURCES record */
};

struct session {
	struct pc_topology *topology;
	struct cpumask cpus; /* the CPUs that are traced */
	struct list_head sinks;
	struct pm_qos_request stay_awake;
	struct trace_unit units[]; /* indexed by CPU */
};

/* NULL unless the provider is open. Only the worker dereferences it. */
static struct session *session;
/* Where the next window starts choosing, if it cannot trace all CPUs. Only the worker writes it. */
static int next_cpu;

/*
 * Never share CoreSight with another user: enabling a trace unit that is already enabled succeeds,
 * and disabling it afterwards would end that user's trace. While our own session is open, the
 * devices are in use by us.
 */
static int check_available(const struct pc_topology *topology, const char **why)
{
	int err = pc_topology_check(topology, why);

	if (err || READ_ONCE(session) || !pc_devices_in_use(&topology->devices))
		return err;
	*why = WHY_BUSY;
	return -EBUSY;
}

static int etm_check(const char **why)
{
	struct pc_topology *topology = pc_topology_get();
	int err;

	*why = WHY_NO_MEMORY;
	if (!topology)
		return -ENOMEM;
	err = check_available(topology, why);
	pc_topology_put(topology);
	return err;
}

/* Adds how many CPUs the next window will trace, if that is not all that can be traced. */
static int put_subset(const struct pc_topology *topology, struct sk_buff *skb)
{
	struct cpumask *cpus __free(kfree) = kmalloc(cpumask_size(), GFP_KERNEL);
	int cpu, next = READ_ONCE(next_cpu);

	if (!cpus)
		return -ENOMEM;
	pc_budget_choose(topology, &next, cpus);
	for_each_possible_cpu(cpu)
		if (topology->routes[cpu].sink && !cpumask_test_cpu(cpu, cpus))
			return nla_put_u32(skb, PROFCOLLECT_A_CPUS_PER_WINDOW,
					   cpumask_weight(cpus));
	return 0;
}

static int etm_put_status(struct sk_buff *skb)
{
	struct pc_topology *topology = pc_topology_get();
	int err;

	if (!topology)
		return -ENOMEM;
	err = pc_topology_put_status(topology, skb) ?: put_subset(topology, skb);
	pc_topology_put(topology);
	return err;
}

static void etm_close(void)
{
	struct pc_sink *sink, *next;
	int cpu;

	for_each_possible_cpu(cpu) {
		const struct trace_unit *unit = &session->units[cpu];

		if (unit->enabled)
			unit->sink->ops->disable(unit->sink, session->topology->routes[cpu].unit);
	}
	list_for_each_entry_safe(sink, next, &session->sinks, link) {
		pc_trace_batch_destroy(sink->batch);
		sink->ops->destroy(sink);
	}
	if (cpu_latency_qos_request_active(&session->stay_awake))
		cpu_latency_qos_remove_request(&session->stay_awake);
	pc_topology_put(session->topology);
	kfree(xchg(&session, NULL));
}

/* Gives the trace unit of @cpu its sink, and creates the sink unless an earlier CPU shares it. */
static int attach_sink(int cpu, size_t size, const char **why)
{
	const struct pc_route *route = &session->topology->routes[cpu];
	struct trace_unit *unit = &session->units[cpu];
	struct pc_sink *sink;

	list_for_each_entry(sink, &session->sinks, link) {
		if (sink->csdev == route->sink) {
			unit->sink = sink;
			return 0;
		}
		le32_add_cpu(&unit->entry.sink, 1);
	}
	sink = route->sink_ops->create(route->sink, size);
	if (sink == ERR_PTR(-ENODEV))
		*why = route->sink_ops->why_unusable(route->sink);
	if (IS_ERR(sink))
		return PTR_ERR(sink);
	sink->ops = route->sink_ops;
	sink->cpu = cpu;
	list_add_tail(&sink->link, &session->sinks);
	unit->sink = sink;
	sink->batch = pc_trace_batch_create();
	return sink->batch ? 0 : -ENOMEM;
}

static int etm_open(u32 frequency, const char **why)
{
	struct pc_topology *topology = pc_topology_get();
	struct session *new;
	int cpu, err, next = next_cpu;
	size_t size;

	*why = WHY_NO_MEMORY;
	if (!topology)
		return -ENOMEM;
	err = check_available(topology, why);
	if (err)
		goto put_topology;
	*why = WHY_NO_MEMORY;
	new = kzalloc(struct_size(new, units, nr_cpu_ids), GFP_KERNEL);
	if (!new) {
		err = -ENOMEM;
		goto put_topology;
	}
	new->topology = topology;
	INIT_LIST_HEAD(&new->sinks);
	WRITE_ONCE(session, new);

	size = pc_budget_choose(topology, &next, &session->cpus);
	WRITE_ONCE(next_cpu, next);
	for_each_cpu(cpu, &session->cpus)
		err = err ?: attach_sink(cpu, size, why);
	if (err)
		etm_close();
	return err;

put_topology:
	pc_topology_put(topology);
	return err;
}

static bool loses_state_in_idle(const struct pc_route *route)
{
	return route->sink_ops->per_cpu ||
	       device_property_present(route->unit->dev.parent,
				       "arm,coresight-loses-context-with-cpu");
}

static int start_unit(int cpu, const struct pc_unit_config *config)
{
	const struct pc_route *route = &session->topology->routes[cpu];
	struct trace_unit *unit = &session->units[cpu];
	int err;

	/* Keep the CPUs out of deep idle states. */
	if (loses_state_in_idle(route) && !cpu_latency_qos_request_active(&session->stay_awake))
		cpu_latency_qos_add_request(&session->stay_awake, 0);
	err = unit->sink->ops->enable(unit->sink, route->unit, cpu, config);
	if (err)
		return err;
	unit->enabled = true;
	unit->entry.cpu = cpu_to_le32(cpu);
	if (!route->sink_ops->per_cpu)
		unit->entry.trctraceidr = cpu_to_le32(pc_unit_trace_id(route->unit));
	pc_unit_read_registers(route->unit, &unit->entry);
	return 0;
}

static const char *why_not_enabled(int err)
{
	switch (err) {
	case -EBUSY:
		return WHY_BUSY;
	case -ENOMEM:
		return WHY_NO_MEMORY;
	default:
		return "error: the driver failed to enable a trace unit; see dmesg";
	}
}

static int etm_start(const char **why)
{
	/* The kernel patches its own code, so its trace would not decode against vmlinux. */
	const struct pc_unit_config config = { .kernel = false, .timestamps = false };
	int cpu;

	for_each_cpu(cpu, &session->cpus) {
		int err = start_unit(cpu, &config);

		if (err) {
			*why = why_not_enabled(err);
			return err;
		}
	}
	return 0;
}

static void etm_describe(void)
{
	struct pc_sink *sink;
	int cpu;

	for_each_online_cpu(cpu)
		if (session->units[cpu].enabled)
			pc_record_add(PROFCOLLECT_RECORD_SOURCES, &session->units[cpu].entry,
				      sizeof(struct profcollect_source));
	list_for_each_entry(sink, &session->sinks, link)
		sink->ops->begin_window(sink);
}

static u64 etm_poll(void)
{
	struct pc_sink *sink;
	u64 delay = U64_MAX;

	list_for_each_entry(sink, &session->sinks, link)
		delay = min(delay, sink->ops->poll(sink));
	return delay;
}

static void copy_work(struct work_struct *work)
{
	struct pc_sink *sink = container_of(work, struct pc_sink, work);

	sink->copy_err = sink->ops->copy(sink, 0, sink->is_last_copy);
}

/* Copies all sinks in parallel, each per-CPU sink on its own CPU. */
static int copy_sinks(bool last)
{
	struct pc_sink *sink;
	int err = 0;

	sink = list_first_entry(&session->sinks, struct pc_sink, link);
	if (list_is_singular(&session->sinks) && !sink->ops->per_cpu)
		return sink->ops->copy(sink, 0, last);

	list_for_each_entry(sink, &session->sinks, link) {
		sink->is_last_copy = last;
		INIT_WORK(&sink->work, copy_work);
		/* A busy CPU fills its sink within milliseconds, so the copy must not wait its turn. */
		if (sink->ops->per_cpu)
			queue_work_on(sink->cpu, system_highpri_wq, &sink->work);
		else
			queue_work(system_unbound_wq, &sink->work);
	}
	list_for_each_entry(sink, &session->sinks, link) {
		flush_work(&sink->work);
		err = sink->copy_err ?: err;
	}
	return err;
}

static int etm_copy(u64 exec_cut, bool last)
{
	struct pc_sink *sink;
	int err = 0;

	if (!exec_cut)
		return copy_sinks(last);
	list_for_each_entry(sink, &session->sinks, link)
		if (sink->cpu == smp_processor_id())
			err = sink->ops->copy(sink, exec_cut, last) ?: err;
	return err;
}

static void compress_work(struct work_struct *work)
{
	struct pc_sink *sink = container_of(work, struct pc_sink, work);

	sink->ops->compress(sink);
}

/* Compresses all sinks in parallel. The worker takes the first, so one sink needs no other task. */
static void compress_sinks(void)
{
	struct pc_sink *first = list_first_entry(&session->sinks, struct pc_sink, link),
		       *sink = first;

	list_for_each_entry_continue(sink, &session->sinks, link) {
		INIT_WORK(&sink->work, compress_work);
		queue_work_node(cpu_to_node(sink->cpu), system_unbound_wq, &sink->work);
	}
	first->ops->compress(first);
	sink = first;
	list_for_each_entry_continue(sink, &session->sinks, link)
		flush_work(&sink->work);
}

static void etm_store(struct pc_tracker *tracker)
{
	struct pc_sink *sink;

	pc_tracker_write(tracker);
	pc_thinning_update();
	compress_sinks();
	list_for_each_entry(sink, &session->sinks, link) {
		pc_trace_batch_write(sink->batch);
		sink->ops->store(sink);
	}
}

const struct pc_provider pc_etm_provider = {
	.id = PROFCOLLECT_PROVIDER_ETM,
	.check = etm_check,
	.put_status = etm_put_status,
	.open = etm_open,
	.start = etm_start,
	.describe = etm_describe,
	.poll = etm_poll,
	.copy = etm_copy,
	.store = etm_store,
	.close = etm_close,
};
