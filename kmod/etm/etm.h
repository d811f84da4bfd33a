/* SPDX-License-Identifier: GPL-2.0 */
/* The provider that records CoreSight trace. */
#ifndef KMOD_ETM_ETM_H
#define KMOD_ETM_ETM_H

#include "provider.h"

extern const struct pc_provider pc_etm_provider;

#endif /* KMOD_ETM_ETM_H */
