/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps the buffers of one window within the sink_memory_limit knob. The buffers shrink first, to a
 * quarter of sink_buffer_size at least. If that is not enough, each window traces only some of the
 * CPUs, and successive windows take turns.
 */
#ifndef KMOD_ETM_BUDGET_H
#define KMOD_ETM_BUDGET_H

#include "etm/topology.h"

/*
 * Sets @cpus to the CPUs that a window traces if it starts choosing at CPU *@next, and advances
 * *@next for the following window. At least one sink is always chosen. Returns each buffer's size.
 */
size_t pc_budget_choose(const struct pc_topology *topology, int *next, struct cpumask *cpus);

#endif /* KMOD_ETM_BUDGET_H */
