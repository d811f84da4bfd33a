/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles the filter's regular expression, and loads it into the kernel as a BPF program. */
#ifndef KERNEL_FILTER_H
#define KERNEL_FILTER_H

/*
 * Returns the program's descriptor, for PROFCOLLECT_CMD_SET_FILTER, or a negative
 * errno. The caller closes the descriptor. An invalid @regex fails before any BPF
 * system call.
 */
int filter_load(const char *regex);

#endif /* KERNEL_FILTER_H */
