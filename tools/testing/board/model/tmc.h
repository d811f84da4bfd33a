/* SPDX-License-Identifier: GPL-2.0 */
/* The CoreSight SoC-400 Trace Memory Controller. */
#ifndef BOARD_TMC_H
#define BOARD_TMC_H

#include "component.h"

struct etr_options {
	bool scatter_gather;
	bool claimed; /* a debugger has set its claim tag */
	bool slow_flush; /* a flush outlasts the driver's patience, and ends when capture does */
	bool stuck; /* after its first flush, the ETR never becomes ready again */
	bool memory_error; /* every write to memory fails */
};

/*
 * An ETR is a sink that writes a circular buffer in the guest's RAM. *@ram may be set later. If the
 * ETR's output is connected, it must be to a CATU.
 */
struct component *etr_new(uint8_t *const *ram, struct etr_options options);
/* An ETF is a FIFO on the way to a sink. An ETF that is used as a sink stores nothing. */
struct component *etf_new(void);

#endif
