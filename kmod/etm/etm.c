// SPDX-License-Identifier: GPL-2.0
/*
 * Finds a sink for each CPU, and drives those sinks through their back ends. The kernel's CoreSight
 * drivers stay in charge of the hardware. A CPU or a sink that fails is left out, with its reason,
 * and the others go on.
 */
#include <linux/cpu.h>
#include <linux/pm_qos.h>
#include <net/netlink.h>

#include "core/hotplug.h"
#include "core/knobs.h"
#include "core/own_work.h"
#include "core/record.h"
#include "core/thinning.h"
#include "core/unit_pause.h"
#include "etm/budget.h"
#include "etm/etm.h"
#include "etm/parallel.h"
#include "etm/sink.h"
#include "etm/topology.h"
#include "etm/unit.h"
#include "tasks/thread_events.h"
#include "text/texts.h"
#include "uapi/profcollect_netlink.h"

#define WHY_NO_MEMORY "error: cannot allocate the trace buffers"

struct trace_unit {
	struct pc_sink *sink; /* NULL if the CPU is not traced */
	bool enabled;
	bool stopped; /* by something else, which has been counted */
	struct dev_pm_qos_request stay_awake;
	struct profcollect_source entry; /* for the SOURCES record */
};

struct session {
	struct pc_provider_options options;
	struct pc_topology *topology;
	struct cpumask cpus; /* the CPUs that are to be traced */
	int first_cpu; /* they are started from this one on */
	bool takes_turn; /* the next window goes on where this one stops choosing */
	struct list_head sinks; /* that receive trace */
	struct list_head idle_sinks; /* that have not been started, or have failed */
	unsigned int nr_sinks;
	bool is_last_copy;
	atomic_t nr_arrivals; /* see wait_for_all_cpus() */
	const char *why; /* the reason of the CPU that failed last */
	struct trace_unit units[]; /* indexed by CPU */
};

/*
 * While a session is open, the devices are in use by us, which a new topology could not tell from
 * another user. So other tasks then look at the session's topology. This lock guards the next
 * three variables against them. Only the worker writes those.
 */
static DEFINE_MUTEX(session_lock);
static struct session *session;
/* Where the next window starts choosing, if it cannot trace all CPUs. */
static int next_cpu;
/* How many CPUs the last window traced, if there were no trace IDs for more, and otherwise 0. */
static unsigned int nr_cpus_with_ids;

bool pc_own_work_is_traced;

static int etm_check(const char **why)
{
	struct pc_topology *topology;
	int err;

	guard(mutex)(&session_lock);
	if (session)
		return 0;
	*why = WHY_NO_MEMORY;
	topology = pc_topology_get();
	if (!topology)
		return -ENOMEM;
	err = pc_topology_check(topology, true, why);
	pc_topology_put(topology);
	return err;
}

/* Adds how many CPUs the next window will trace, if that is not all that can be traced. */
static int put_subset(const struct pc_topology *topology, struct sk_buff *skb)
{
	struct cpumask *cpus __free(kfree) = kmalloc(cpumask_size(), GFP_KERNEL);
	int cpu, next = next_cpu;
	unsigned int count;

	if (!cpus)
		return -ENOMEM;
	pc_budget_choose(topology, &next, cpus);
	count = min_not_zero(cpumask_weight(cpus), nr_cpus_with_ids);
	for_each_possible_cpu(cpu)
		if (topology->routes[cpu].sink &&
		    (nr_cpus_with_ids || !cpumask_test_cpu(cpu, cpus)))
			return nla_put_u32(skb, PROFCOLLECT_A_CPUS_PER_WINDOW, count);
	return 0;
}

static int etm_put_status(struct sk_buff *skb)
{
	struct pc_topology *topology;
	int err;

	guard(mutex)(&session_lock);
	topology = session ? session->topology : pc_topology_get();
	if (!topology)
		return -ENOMEM;
	err = pc_topology_put_status(topology, skb) ?: put_subset(topology, skb);
	if (!session)
		pc_topology_put(topology);
	return err;
}

static void etm_close(void)
{
	struct session *old = session;
	struct pc_sink *sink, *next;
	int cpu;

	for_each_possible_cpu(cpu) {
		struct trace_unit *unit = &old->units[cpu];

		pc_unit_allow_pause(cpu, NULL, false);
		if (unit->enabled)
			unit->sink->ops->disable(unit->sink, old->topology->routes[cpu].unit);
		if (dev_pm_qos_request_active(&unit->stay_awake))
			dev_pm_qos_remove_request(&unit->stay_awake);
	}
	pc_own_work_unmark();
	WRITE_ONCE(pc_own_work_is_traced, false);
	pc_thread_events_stop();
	list_splice(&old->idle_sinks, &old->sinks);
	list_for_each_entry_safe(sink, next, &old->sinks, link) {
		pc_trace_batch_destroy(sink->batch);
		sink->ops->destroy(sink);
	}
	scoped_guard(mutex, &session_lock)
		session = NULL;
	pc_topology_put(old->topology);
	kvfree(old);
}

static void fail_cpu(int cpu, const char *why)
{
	session->why = why;
	cpumask_clear_cpu(cpu, &session->cpus);
	pc_topology_set_outcome(cpu, why, 0);
}

/* Finds the sink of @cpu among those of earlier CPUs, or creates it. Returns an ERR_PTR() on error. */
static struct pc_sink *get_sink(int cpu, size_t size)
{
	const struct pc_route *route = &session->topology->routes[cpu];
	struct pc_sink *sink;

	list_for_each_entry(sink, &session->idle_sinks, link)
		if (sink->csdev == route->sink)
			return sink;
	sink = route->sink_ops->create(route->sink, size);
	if (IS_ERR(sink))
		return sink;
	sink->ops = route->sink_ops;
	sink->cpu = cpu;
	sink->batch = pc_trace_batch_create();
	if (!sink->batch) {
		sink->ops->destroy(sink);
		return ERR_PTR(-ENOMEM);
	}
	sink->number = session->nr_sinks++;
	list_add_tail(&sink->link, &session->idle_sinks);
	return sink;
}

static void attach_sink(int cpu, size_t size)
{
	const struct pc_route *route = &session->topology->routes[cpu];
	struct pc_sink *sink = get_sink(cpu, size);

	if (IS_ERR(sink))
		fail_cpu(cpu, route->sink_ops->why_unusable(route->sink) ?: WHY_NO_MEMORY);
	else
		session->units[cpu].sink = sink;
}

/* Makes @new the session, and chooses its CPUs. Returns the size of their buffers, or an error. */
static ssize_t begin_session(struct session *new, int launch_cpu, const char **why)
{
	int err = pc_topology_check(new->topology, false, why);
	size_t size;
	int next;

	if (err)
		return err;
	INIT_LIST_HEAD(&new->sinks);
	INIT_LIST_HEAD(&new->idle_sinks);

	guard(mutex)(&session_lock);
	new->takes_turn = launch_cpu < 0;
	new->first_cpu = new->takes_turn ? next_cpu : launch_cpu;
	next = new->first_cpu;
	size = pc_budget_choose(new->topology, &next, &new->cpus);
	if (new->takes_turn)
		next_cpu = next;
	session = new;
	return size;
}

static int etm_open(const struct pc_provider_options *options, const char **why)
{
	struct session *new = kvzalloc(struct_size(new, units, nr_cpu_ids), GFP_KERNEL);
	ssize_t size;
	int cpu;

	*why = WHY_NO_MEMORY;
	if (!new)
		return -ENOMEM;
	new->options = *options;
	new->topology = pc_topology_get();
	size = new->topology ? begin_session(new, options->launch_cpu, why) : -ENOMEM;
	if (size < 0) {
		if (new->topology)
			pc_topology_put(new->topology);
		kvfree(new);
		return size;
	}
	for_each_cpu(cpu, &session->cpus)
		attach_sink(cpu, size);
	return 0;
}

static const char *why_not_enabled(const struct pc_route *route, int err)
{
	switch (err) {
	case -EBUSY:
		if (coresight_get_mode(route->unit) ||
		    (route->sink_ops->per_cpu && coresight_get_mode(route->sink)))
			return pc_why_busy;
		return "claimed: a debugger has claimed the trace unit, or a device on its path";
	case -ENOMEM:
		return WHY_NO_MEMORY;
	case -ENOSPC:
		return "busy: other users of CoreSight have every trace ID";
	case -ENODEV:
		return pc_why_wrong_layout;
	default:
		return "error: the driver failed to enable the trace unit; see dmesg";
	}
}

static int start_unit(int cpu, const struct pc_unit_config *config, const char **why)
{
	const struct pc_route *route = &session->topology->routes[cpu];
	struct trace_unit *unit = &session->units[cpu];
	struct pc_sink *sink = unit->sink;
	int err = 0;

	/* Firmware does not reliably say whether a deep idle state resets the trace hardware. */
	if (sink->ops->per_cpu || !pc_unit_survives_idle(route->unit))
		err = min(0, dev_pm_qos_add_request(get_cpu_device(cpu), &unit->stay_awake,
						    DEV_PM_QOS_RESUME_LATENCY, 0));
	*why = NULL;
	err = err ?: sink->ops->enable(sink, route->unit, cpu, config, why);
	if (err) {
		*why = *why ?: why_not_enabled(route, err);
		return err;
	}
	unit->enabled = true;
	unit->entry.cpu = cpu_to_le32(cpu);
	unit->entry.sink = cpu_to_le32(sink->number);
	if (!sink->ops->per_cpu) {
		unit->entry.trctraceidr = cpu_to_le32(pc_unit_trace_id(route->unit));
		pc_unit_allow_pause(cpu, route->unit, pc_unit_is_ete(route->unit));
	}
	pc_unit_read_registers(route->unit, &unit->entry);
	list_move_tail(&sink->link, &session->sinks);
	pc_topology_set_outcome(cpu, NULL, sink->size);
	return 0;
}

static bool traces_kernel(void)
{
	return session->options.scope & PROFCOLLECT_SCOPE_KERNEL;
}

static int etm_start(const char **why)
{
	const struct pc_unit_config config = {
		.user = session->options.scope & PROFCOLLECT_SCOPE_USER,
		.kernel = traces_kernel(),
		.timestamps = session->options.timestamps,
		.sparse_timestamps = session->options.for_calls,
		.sync_period = pc_knob(sync_period),
		.allow_stalls = pc_knob(allow_stalls),
	};
	int cpu, err, first_without_id = -1;
	unsigned int nr_started = 0;

	if ((config.timestamps || session->options.signals) &&
	    pc_thread_events_start(config.timestamps)) {
		*why = "error: cannot start recording signals and context switches";
		return -ENOMEM;
	}
	if (!config.kernel)
		pc_texts_release_if_unused();
	err = config.kernel ? pc_texts_prepare(why) : 0;
	if (err)
		return err;
	WRITE_ONCE(pc_own_work_is_traced, config.kernel);
	for_each_cpu_wrap(cpu, &session->cpus, session->first_cpu) {
		if (first_without_id >= 0 && !session->units[cpu].sink->ops->per_cpu)
			continue;
		err = start_unit(cpu, &config, why);
		if (!err)
			nr_started++;
		else if (err == -ENOSPC && nr_started)
			first_without_id = cpu;
		else
			fail_cpu(cpu, *why);
	}
	scoped_guard(mutex, &session_lock) {
		nr_cpus_with_ids = first_without_id >= 0 ? nr_started : 0;
		if (nr_cpus_with_ids && session->takes_turn)
			next_cpu = first_without_id;
	}
	*why = session->why;
	return nr_started ? 0 : pc_error_of_reason(*why);
}

static void describe_clock(struct profcollect_clock entry)
{
	if (session->options.timestamps && entry.time)
		pc_record_add(PROFCOLLECT_RECORD_CLOCK, &entry, sizeof(entry));
}

static struct profcollect_clock last_flush(void)
{
	struct profcollect_clock last = {};
	struct pc_sink *sink;

	list_for_each_entry(sink, &session->sinks, link)
		if (le64_to_cpu(sink->flushed_at.time) > le64_to_cpu(last.time))
			last = sink->flushed_at;
	return last;
}

static void etm_describe(void)
{
	struct pc_sink *sink;
	int cpu;

	for_each_cpu(cpu, &session->cpus)
		if (session->units[cpu].enabled)
			pc_record_add(PROFCOLLECT_RECORD_SOURCES, &session->units[cpu].entry,
				      sizeof(struct profcollect_source));
	list_for_each_entry(sink, &session->sinks, link)
		sink->ops->begin_window(sink);
	describe_clock(pc_read_clock());
	if (traces_kernel())
		pc_texts_describe();
}

static u64 etm_poll(void)
{
	struct pc_sink *sink;
	u64 delay = U64_MAX;

	list_for_each_entry(sink, &session->sinks, link)
		delay = min(delay, sink->ops->poll(sink));
	return delay;
}

/* A per-CPU sink is copied by its own CPU, which cannot be running user code meanwhile. */
static bool etm_copy_is_lossy(void)
{
	struct pc_sink *sink;

	list_for_each_entry(sink, &session->sinks, link)
		if (!sink->ops->per_cpu)
			return true;
	return false;
}

static bool was_unplugged(int cpu)
{
	return cpumask_test_cpu(cpu, pc_hotplug_changed_cpus());
}

static void copy_own_sinks(u64 exec_cut)
{
	struct pc_sink *sink;

	list_for_each_entry(sink, &session->sinks, link)
		if (sink->cpu == smp_processor_id())
			sink->ops->copy(sink, exec_cut);
}

/* Within stop_machine(), waits until every CPU has called this @times times. */
static void wait_for_all_cpus(int times)
{
	atomic_inc_return(&session->nr_arrivals);
	atomic_cond_read_acquire(&session->nr_arrivals, VAL >= times * num_online_cpus());
}

/*
 * The CPUs still run the kernel's code within stop_machine(). If that is traced, a shared sink would
 * miss part of it while it is stopped, perhaps from the middle of a packet.
 */
static void copy_with_units_paused(u64 exec_cut)
{
	bool paused = pc_unit_pause();

	wait_for_all_cpus(1);
	copy_own_sinks(exec_cut);
	wait_for_all_cpus(2);
	if (paused)
		pc_unit_resume();
	if (atomic_inc_return(&session->nr_arrivals) == 3 * num_online_cpus())
		atomic_set(&session->nr_arrivals, 0);
}

static void etm_copy(u64 exec_cut, bool last)
{
	u64 now = ktime_get_boottime_ns();
	struct pc_sink *sink, *next;

	if (exec_cut) {
		if (traces_kernel() && etm_copy_is_lossy())
			copy_with_units_paused(exec_cut);
		else
			copy_own_sinks(exec_cut);
		return;
	}
	session->is_last_copy = last;
	list_for_each_entry_safe(sink, next, &session->sinks, link) {
		sink->is_last_copy = last;
		/* The driver resets a per-CPU sink, without reading it, when its CPU goes offline. */
		if (sink->ops->per_cpu && was_unplugged(sink->cpu)) {
			list_move(&sink->link, &session->idle_sinks);
			pc_record_loss(PROFCOLLECT_LOSS_SINK, now, now, 0, 1);
		}
	}
	pc_parallel_copy(&session->sinks);
}

/* A per-CPU sink restarts its own trace unit. Checking for a loss of power interrupts the CPU. */
static bool has_stopped(int cpu)
{
	struct coresight_device *csdev = session->topology->routes[cpu].unit;

	return !session->units[cpu].sink->ops->per_cpu && !was_unplugged(cpu) &&
	       (!coresight_get_mode(csdev) || (session->is_last_copy && pc_unit_lost_power(csdev)));
}

static void leave_out_failed_cpus(void)
{
	u64 now = ktime_get_boottime_ns();
	int cpu;

	for_each_cpu(cpu, &session->cpus) {
		struct trace_unit *unit = &session->units[cpu];

		if (!unit->enabled)
			continue;
		if (!unit->stopped && has_stopped(cpu)) {
			unit->stopped = true;
			pc_record_loss(PROFCOLLECT_LOSS_UNIT, now, now, 0, 1);
		}
		if (unit->sink->why_broken) {
			list_move(&unit->sink->link, &session->idle_sinks);
			fail_cpu(cpu, unit->sink->why_broken);
		}
	}
}

static int etm_store(struct pc_tracker *tracker, const char **why)
{
	struct pc_sink *sink;

	pc_own_work_mark();
	pc_tracker_write(tracker);
	pc_thread_events_write();
	if (traces_kernel())
		pc_texts_write_changes();
	describe_clock(last_flush());
	pc_thinning_update();
	pc_parallel_compress(&session->sinks);
	pc_own_work_mark();
	list_for_each_entry(sink, &session->sinks, link) {
		pc_trace_batch_write(sink->batch);
		sink->ops->store(sink);
	}
	leave_out_failed_cpus();
	if (!list_empty(&session->sinks) || !session->why)
		return 0;
	*why = session->why;
	return pc_error_of_reason(*why);
}

const struct pc_provider pc_etm_provider = {
	.id = PROFCOLLECT_PROVIDER_ETM,
	.check = etm_check,
	.put_status = etm_put_status,
	.open = etm_open,
	.start = etm_start,
	.describe = etm_describe,
	.poll = etm_poll,
	.copy_is_lossy = etm_copy_is_lossy,
	.copy = etm_copy,
	.store = etm_store,
	.close = etm_close,
};
