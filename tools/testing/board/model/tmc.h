/* SPDX-License-Identifier: GPL-2.0 */
/* The CoreSight SoC-400 Trace Memory Controller. */
#ifndef BOARD_TMC_H
#define BOARD_TMC_H

#include "component.h"

/* An ETR is a sink that writes a circular buffer in the guest's RAM. *@ram may be set later. */
struct component *etr_new(uint8_t *const *ram, bool scatter_gather);
/* An ETF is a FIFO on the way to a sink. An ETF that is used as a sink stores nothing. */
struct component *etf_new(void);

#endif
