// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "tasks/probes.h"

static void match(struct tracepoint *tracepoint, void *data)
{
	struct pc_probe *probe = data;

	if (!strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

static int attach(struct pc_probe *probe)
{
	if (!probe->tracepoint)
		for_each_kernel_tracepoint(match, probe);
	if (!probe->tracepoint) {
		pr_err_once("the kernel has no %s tracepoint\n", probe->name);
		return -ENOENT;
	}
	return tracepoint_probe_register(probe->tracepoint, probe->function, NULL);
}

int pc_probes_attach(struct pc_probe *probes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		int err = attach(&probes[i]);

		if (err) {
			pc_probes_detach(probes, i);
			tracepoint_synchronize_unregister();
			return err;
		}
	}
	return 0;
}

void pc_probes_detach(struct pc_probe *probes, size_t count)
{
	while (count--)
		tracepoint_probe_unregister(probes[count].tracepoint, probes[count].function, NULL);
}
