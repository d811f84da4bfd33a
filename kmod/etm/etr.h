/* SPDX-License-Identifier: GPL-2.0 */
/* The sink back end for the TMC-ETR. */
#ifndef KMOD_ETM_ETR_H
#define KMOD_ETM_ETR_H

#include "etm/sink.h"

extern const struct pc_sink_ops pc_etr_ops;

#endif /* KMOD_ETM_ETR_H */
