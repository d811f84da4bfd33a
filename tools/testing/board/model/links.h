/* SPDX-License-Identifier: GPL-2.0 */
/* The funnels and the replicator, which carry trace from the trace units to a sink. */
#ifndef BOARD_LINKS_H
#define BOARD_LINKS_H

#include "component.h"

/* A static funnel has no registers, and passes all trace. */
struct component *static_funnel_new(void);
/* A programmable funnel drops the trace of each input port until the port is enabled. */
struct component *funnel_new(void);
/* Only the replicator's second output is connected. */
struct component *replicator_new(void);

#endif
