/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an Armv9 CPU has for self-hosted trace, and QEMU's CPUs lack: the system registers of the
 * ETE and of the TRBE, the trace filter TRFCR, and the instruction TSB CSYNC.
 */
#ifndef BOARD_ARMV9_H
#define BOARD_ARMV9_H

#include "soc.h"

/* Call this after soc_reset(), at a time when sysreg_define() may be called. */
void armv9_add_registers(const struct soc *soc);
/* Executes TSB CSYNC. Call this on @cpu's own thread. */
void armv9_trace_barrier(unsigned int cpu);

#endif
