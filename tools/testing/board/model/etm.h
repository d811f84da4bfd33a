/* SPDX-License-Identifier: GPL-2.0 */
/* An ETMv4 trace unit: its registers, and the FIFO between its tracer and the trace bus. */
#ifndef BOARD_ETM_H
#define BOARD_ETM_H

#include <pthread.h>

#include "component.h"
#include "tracer.h"

struct etm_options {
	bool el2; /* model a Neoverse N1 with the kernel at EL2, and not a Cortex-A53 */
	bool locked; /* non-invasive debug is forbidden: the registers work, but nothing is traced */
	bool overflows; /* the FIFO overflows periodically */
};

struct etm {
	struct component component;
	struct etm_options options;

	/* Protects the fields below against a flush from another CPU. */
	pthread_mutex_t lock;
	bool enabled;
	uint8_t trace_id;
	struct tracer tracer;
};

struct etm *etm_new(unsigned int cpu, struct etm_options options);

static inline bool etm_is_enabled(const struct etm *etm)
{
	return __atomic_load_n(&etm->enabled, __ATOMIC_RELAXED);
}

/* These pass an event to the tracer, and send the resulting packets to the trace bus. */
void etm_run(struct etm *etm, const struct run *run);
void etm_exception(struct etm *etm, const struct exception *exception);
void etm_discontinuity(struct etm *etm);

#endif
