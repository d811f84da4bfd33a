/* SPDX-License-Identifier: GPL-2.0 */
/* Attaches to core tracepoints, most of which are not exported. */
#ifndef KMOD_TASKS_PROBES_H
#define KMOD_TASKS_PROBES_H

#include <linux/tracepoint.h>

struct pc_probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint; /* found on first use */
};

/* The tracepoint's own header checks the type of @probe. */
#define PC_PROBE(event, probe)                                                                     \
	{                                                                                          \
		.name = #event,                                                                    \
		.function =                                                                        \
			(void *)(probe) + 0 * sizeof(check_trace_callback_type_##event(probe), 0), \
	}

/* Attaches all of them, in order, or none. */
int pc_probes_attach(struct pc_probe *probes, size_t count);
/* They may still be running until tracepoint_synchronize_unregister(). */
void pc_probes_detach(struct pc_probe *probes, size_t count);

#endif /* KMOD_TASKS_PROBES_H */
