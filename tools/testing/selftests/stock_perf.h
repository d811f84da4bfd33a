/* SPDX-License-Identifier: GPL-2.0 */
/* Traces and decodes programs/known.S with Debian's unmodified perf, as an independent check. */
#ifndef SELFTESTS_STOCK_PERF_H
#define SELFTESTS_STOCK_PERF_H

#include "programs/known.h"
#include "support.h"

/*
 * Makes /proc/kallsyms list only its first few symbols, until the case ends. "perf record" reads
 * that whole file even to trace user space, which is most of perf's run time under emulation.
 */
void hide_kernel_symbols(void);

/*
 * Traces the program on @cpu into perf.data. @options is a placeholder, as from words() or args(),
 * for the options of "perf record". Returns one line for each branch, which ends with the target.
 */
const char *perf_trace_known(unsigned int cpu, const char *options);
/* Returns perf's dump of the packets in perf.data. */
const char *perf_dump_packets(void);
/* How many of @branches go to the first instruction of @function. */
unsigned int branches_to(const char *branches, const char *function);
/* Fails the case unless @branches reach each function as often as programs/known.h says. */
void assert_known_counts(const char *branches);

#endif /* SELFTESTS_STOCK_PERF_H */
