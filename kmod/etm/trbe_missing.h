/* SPDX-License-Identifier: GPL-2.0 */
/* Works out why a CPU with an ETE trace unit has no TRBE device. */
#ifndef KMOD_ETM_TRBE_MISSING_H
#define KMOD_ETM_TRBE_MISSING_H

/* Returns a constant "keyword: sentence". Sends an IPI to @cpu. */
const char *pc_trbe_why_missing(int cpu);

#endif /* KMOD_ETM_TRBE_MISSING_H */
