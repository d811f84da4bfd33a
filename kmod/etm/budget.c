// SPDX-License-Identifier: GPL-2.0
#include "core/knobs.h"
#include "etm/budget.h"

/* With sink_memory_limit at 0, the limit is this many times sink_buffer_size. */
#define DEFAULT_NR_BUFFERS 16
/* Smaller buffers would have to be copied too often. */
#define MAX_SHRINK_FACTOR 4

/* Adds to @cpus every CPU that shares the sink of @cpu. Returns that sink's number of buffers. */
static unsigned int add_sink(const struct pc_topology *topology, int cpu, struct cpumask *cpus)
{
	const struct pc_route *route = &topology->routes[cpu];
	int other;

	cpumask_set_cpu(cpu, cpus);
	if (!route->sink_ops->per_cpu)
		for_each_possible_cpu(other)
			if (topology->routes[other].sink == route->sink)
				cpumask_set_cpu(other, cpus);
	return route->sink_ops->nr_buffers;
}

/* Chooses sinks until the next would need more than @max_buffers. Returns the buffers needed. */
static u64 choose(const struct pc_topology *topology, u64 max_buffers, int *next,
		  struct cpumask *cpus)
{
	u64 nr_buffers = 0;
	int cpu;

	cpumask_clear(cpus);
	for_each_cpu_wrap(cpu, cpu_possible_mask, *next) {
		const struct pc_route *route = &topology->routes[cpu];

		if (!route->sink || cpumask_test_cpu(cpu, cpus))
			continue;
		if (nr_buffers && nr_buffers + route->sink_ops->nr_buffers > max_buffers) {
			*next = cpu;
			break;
		}
		nr_buffers += add_sink(topology, cpu, cpus);
	}
	return nr_buffers;
}

size_t pc_budget_choose(const struct pc_topology *topology, int *next, struct cpumask *cpus)
{
	u64 wanted = pc_knob(sink_buffer_size), size = wanted;
	u64 limit = pc_knob(sink_memory_limit) ?: DEFAULT_NR_BUFFERS * wanted;
	u64 nr_buffers = choose(topology, U64_MAX, next, cpus);

	while (nr_buffers * size > limit &&
	       size / 2 >= max_t(u64, wanted / MAX_SHRINK_FACTOR, PAGE_SIZE))
		size /= 2;
	if (nr_buffers * size > limit)
		choose(topology, div64_u64(limit, size), next, cpus);
	return size;
}
