/* SPDX-License-Identifier: GPL-2.0 */
/* The sink back end for TRBE, the trace buffer that an Armv9 CPU has for its own trace unit. */
#ifndef KMOD_ETM_TRBE_H
#define KMOD_ETM_TRBE_H

#include "etm/sink.h"

extern const struct pc_sink_ops pc_trbe_ops;

#endif /* KMOD_ETM_TRBE_H */
