// SPDX-License-Identifier: GPL-2.0
#include "soc.h"

#include <glib.h>

#include "catu.h"
#include "links.h"
#include "tmc.h"

G_STATIC_ASSERT(COUNTERS_ADDRESS == DEVICES_START);
G_STATIC_ASSERT(MAX_CPUS <= MAX_INPUTS * MAX_INPUTS);

static struct component *add(struct soc *soc, struct component *c, struct component *output,
			     unsigned int port)
{
	c->address = DEVICES_START + soc->nr_pages * DEVICE_STRIDE;
	soc->components[soc->nr_pages++] = c;
	if (output)
		component_connect(c, output, port);
	return c;
}

static struct component *add_funnel(struct soc *soc, struct component *output, unsigned int port)
{
	return add(soc, soc->options.links ? funnel_new() : static_funnel_new(), output, port);
}

/* Returns the funnel that leads to the new sink. */
static struct component *add_sink(struct soc *soc, unsigned int sink)
{
	const struct soc_options *options = &soc->options;
	struct etr_options etr = {
		.scatter_gather = options->scatter_gather,
		.claimed = options->sinks_claimed & BIT(sink),
		.slow_flush = options->sinks_slow_flush & BIT(sink),
		.stuck = options->sinks_stuck & BIT(sink),
		.memory_error = options->sinks_memory_error & BIT(sink),
	};
	struct component *c = options->catu ? add(soc, catu_new(&soc->ram), NULL, 0) : NULL;

	c = add(soc, etr_new(&soc->ram, etr), c, 0);
	if (options->links) {
		c = add(soc, replicator_new(), c, 0);
		c = add(soc, etf_new(), c, 0);
	}
	return add_funnel(soc, c, 0);
}

/*
 * Returns the funnel that @cpu's trace unit feeds, and adds any missing component between there and
 * the sink. @roots holds the funnel that leads to each sink. If one funnel has too few ports for
 * all the CPUs, each group of CPUs has a funnel of its own, which feeds the root.
 */
static struct component *funnel_for(struct soc *soc, struct component **roots, unsigned int cpu)
{
	unsigned int sink = cpu * soc->options.sinks / soc->options.cpus, group = cpu / MAX_INPUTS;

	if (!roots[sink])
		roots[sink] = add_sink(soc, sink);
	if (soc->options.cpus <= MAX_INPUTS)
		return roots[sink];
	return roots[sink]->inputs[group] ?: add_funnel(soc, roots[sink], group);
}

void soc_build(struct soc *soc, const struct soc_options *options)
{
	struct component *roots[MAX_CPUS] = {};

	soc->options = *options;
	soc->nr_pages = 1;
	for (unsigned int i = 0; i < options->cpus; i++) {
		struct etm_options etm = {
			.ete = options->trbe,
			.el2 = options->el2,
			.locked = options->locked_cpus & BIT(i),
			.claimed = options->claimed_cpus & BIT(i),
			.overflows = options->overflows,
		};

		soc->cpus[i].index = i;
		if ((!options->sinks && !options->trbe) || options->cpus_without_etm & BIT(i))
			continue;
		soc->cpus[i].etm = etm_new(i, etm);
		add(soc, &soc->cpus[i].etm->component,
		    options->sinks ? funnel_for(soc, roots, i) : NULL, i % MAX_INPUTS);
	}
}

void soc_reset(struct soc *soc, uint8_t *ram)
{
	struct cpu_counters *counters = ram_at(ram, COUNTERS_ADDRESS, DEVICE_STRIDE);

	soc->ram = ram;
	for (unsigned int page = 1; page < soc->nr_pages; page++) {
		struct component *c = soc->components[page];

		component_reset(c, ram_at(ram, c->address, DEVICE_STRIDE));
	}
	for (unsigned int i = 0; soc->options.count_instructions && i < soc->options.cpus; i++)
		soc->cpus[i].counters = &counters[i];
}

void soc_call_firmware(struct soc *soc, unsigned int cpu, uint64_t function, uint64_t argument)
{
	if (function == PSCI_CPU_SUSPEND && argument & PSCI_POWER_DOWN && soc->cpus[cpu].etm)
		etm_power_down(soc->cpus[cpu].etm);
}

void soc_written(struct soc *soc, uint64_t address)
{
	uint64_t page = (address - DEVICES_START) / DEVICE_STRIDE;

	if (page < soc->nr_pages && soc->components[page])
		component_written(soc->components[page], address % DEVICE_STRIDE);
}
