/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the copy of the running kernel's code that "perf record --kcore" makes. */
#ifndef INPUT_PERF_KCORE_H
#define INPUT_PERF_KCORE_H

#include "input/spaces.h"

/*
 * Maps each segment of the core file @path into the kernel's address space, as a memory dump. The
 * files of vmlinux and the modules would lack the kernel's own patches.
 */
int perf_kcore_map(const char *path, struct spaces *spaces);

#endif /* INPUT_PERF_KCORE_H */
