/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hardware that scripts/board was asked to provide. Tests compare this with the hardware that
 * the drivers and the module find.
 */
#ifndef SELFTESTS_BOARD_OPTIONS_H
#define SELFTESTS_BOARD_OPTIONS_H

#include <stdbool.h>

/* Whether scripts/board was given @option, which can include its value: "--sinks 2". */
bool board_has(const char *option);
unsigned int board_cpus(void);
bool board_has_coresight(void);
bool board_has_pmu(void);
bool board_has_etm(unsigned int cpu);
/* Whether @cpu has a trace unit that is neither locked nor claimed. */
bool board_can_trace(unsigned int cpu);
/* The keyword with which the module should explain that @cpu is not traced, or NULL. */
const char *board_why_untraced(unsigned int cpu);

#endif /* SELFTESTS_BOARD_OPTIONS_H */
