/* SPDX-License-Identifier: GPL-2.0 */
/* A trace unit, ETMv4 or ETE: its registers, and the FIFO between its tracer and its output. */
#ifndef BOARD_ETM_H
#define BOARD_ETM_H

#include <pthread.h>

#include "component.h"
#include "tracer.h"
#include "trbe.h"

#define TRCPRGCTLR 0x004

struct etm_options {
	bool ete; /* the unit is an ETE, which the guest reaches through system registers */
	bool el2; /* the kernel is at EL2, and an ETMv4 is a Neoverse N1's, not a Cortex-A53's */
	bool locked; /* non-invasive debug is forbidden: registers work, but nothing is traced */
	bool claimed; /* a debugger has set its claim tag */
	bool overflows; /* the FIFO overflows periodically, unless the unit may stall its CPU */
};

struct etm {
	struct component component;
	struct etm_options options;

	/* Protects the fields below against a flush from another CPU. */
	pthread_mutex_t lock;
	bool enabled;
	uint8_t trace_id;
	struct trbe *trbe; /* gets the trace instead of the trace bus, unless NULL */
	struct tracer tracer;
};

struct etm *etm_new(unsigned int cpu, struct etm_options options);

static inline bool etm_is_enabled(const struct etm *etm)
{
	return __atomic_load_n(&etm->enabled, __ATOMIC_RELAXED);
}

/* These pass an event to the tracer, and send the resulting packets to the output. */
void etm_run(struct etm *etm, const struct run *run);
void etm_exception(struct etm *etm, const struct exception *exception);
void etm_discontinuity(struct etm *etm);

/* Stops an ETM, clears its trace registers and sets its OS lock, as a loss of power does. */
void etm_power_down(struct etm *etm);

/* The functions below are for an ETE. Call them only on the thread of the unit's CPU. */

/* Sends further trace to @trbe, or to the trace bus if @trbe is NULL. */
void etm_set_output(struct etm *etm, struct trbe *trbe);
void etm_prohibit(struct etm *etm, struct prohibitions prohibited);
/* Sends all the trace that the unit holds to the output. */
void etm_flush(struct etm *etm);

#endif
