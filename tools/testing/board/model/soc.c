// SPDX-License-Identifier: GPL-2.0
#include "soc.h"

#include <glib.h>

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
static struct component *add_sink(struct soc *soc)
{
	struct component *c = add(soc, etr_new(&soc->ram, soc->options.scatter_gather), NULL, 0);

	if (soc->options.links) {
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
		roots[sink] = add_sink(soc);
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

void soc_written(struct soc *soc, uint64_t address)
{
	uint64_t page = (address - DEVICES_START) / DEVICE_STRIDE;

	if (page < soc->nr_pages && soc->components[page])
		component_written(soc->components[page], address % DEVICE_STRIDE);
}
