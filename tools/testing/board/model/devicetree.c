// SPDX-License-Identifier: GPL-2.0
#include "devicetree.h"

#include <glib.h>

#include "trbe.h"

static unsigned int label(const struct component *c)
{
	return c->address;
}

/* Both ends of a connection are labelled after the component that sends. */
static void add_port(GString *text, unsigned int port, const struct component *sender,
		     const char *here, const char *there)
{
	g_string_append_printf(text,
			       "port@%u { reg = <%u>; %s_%x: endpoint {"
			       " remote-endpoint = <&%s_%x>; }; };\n",
			       port, port, here, label(sender), there, label(sender));
}

static bool has_inputs(const struct component *c)
{
	for (unsigned int port = 0; port < MAX_INPUTS; port++)
		if (c->inputs[port])
			return true;
	return false;
}

static void add_ports(GString *text, const struct component *c)
{
	static const char cells[] = "#address-cells = <1>; #size-cells = <0>;";

	if (has_inputs(c)) {
		g_string_append_printf(text, "in-ports { %s\n", cells);
		for (unsigned int port = 0; port < MAX_INPUTS; port++)
			if (c->inputs[port])
				add_port(text, port, c->inputs[port], "in", "out");
		g_string_append(text, "};\n");
	}
	if (c->output) {
		g_string_append_printf(text, "out-ports { %s\n", cells);
		add_port(text, c->output_port, c, "out", "in");
		g_string_append(text, "};\n");
	}
}

static void add_node(GString *text, const struct component *c)
{
	g_string_append_printf(text, "%s@%x {\ncompatible = \"%s\"", c->type->name, label(c),
			       c->type->compatible);
	if (c->peripheral_id)
		g_string_append_printf(text,
				       ", \"arm,primecell\";\nreg = <0 %#x 0 0x1000>;\n"
				       "clocks = <&{/apb-pclk}>;\nclock-names = \"apb_pclk\"",
				       label(c));
	g_string_append_printf(text, ";\n%s\n", c->properties ?: "");
	add_ports(text, c);
	g_string_append(text, "};\n");
}

static void add_idle_states(GString *text, unsigned int nr_cpus)
{
	g_string_append_printf(text,
			       "cpus { idle-states { entry-method = \"psci\";\n"
			       "off: cpu-off { compatible = \"arm,idle-state\";"
			       " arm,psci-suspend-param = <%#x>; entry-latency-us = <10>;"
			       " exit-latency-us = <10>; min-residency-us = <100>; }; };\n",
			       PSCI_POWER_DOWN);
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++)
		g_string_append_printf(
			text, "cpu@%u { enable-method = \"psci\"; cpu-idle-states = <&off>; };\n",
			cpu);
	g_string_append(text, "};\n");
}

char *devicetree_describe(const struct soc *soc)
{
	GString *text = g_string_new("/ {\n");

	for (unsigned int page = 1; page < soc->nr_pages; page++)
		add_node(text, soc->components[page]);
	/* The interrupt's cells mean a PPI, its number, and level-sensitive. */
	if (soc->options.trbe && !soc->options.trbe_unlisted)
		g_string_append_printf(text,
				       "trbe { compatible = \"arm,trace-buffer-extension\";"
				       " interrupts = <1 %u 4>; };\n",
				       TRBE_PPI);
	if (soc->options.power_down)
		add_idle_states(text, soc->options.cpus);
	if (soc->options.count_instructions)
		g_string_append(text, "instruction-counters { };\n");
	g_string_append(text, "};\n");
	return g_string_free(text, FALSE);
}
