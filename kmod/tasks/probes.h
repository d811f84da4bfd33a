/* SPDX-License-Identifier: GPL-2.0 */
/* Attaches probes to kernel tracepoints by name, because most tracepoints are not exported. */
#ifndef KMOD_TASKS_PROBES_H
#define KMOD_TASKS_PROBES_H

#include <linux/tracepoint.h>

struct pc_probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint; /* looked up on first use */
};

/*
 * Initialises a struct pc_probe. The sizeof makes the compiler check the type of @probe against the
 * tracepoint's prototype.
 */
#define PC_PROBE(event, probe)                                                                     \
	{                                                                                          \
		.name = #event,                                                                    \
		.function =                                                                        \
			(void *)(probe) + 0 * sizeof(check_trace_callback_type_##event(probe), 0), \
	}

/* Attaches the probes in order. On error, none stays attached. */
int pc_probes_attach(struct pc_probe *probes, size_t count);
/* The probes may still be running until tracepoint_synchronize_unregister() returns. */
void pc_probes_detach(struct pc_probe *probes, size_t count);

#endif /* KMOD_TASKS_PROBES_H */
