/* SPDX-License-Identifier: GPL-2.0 */
/* Describes the modelled components to the guest kernel. */
#ifndef BOARD_DEVICETREE_H
#define BOARD_DEVICETREE_H

#include "soc.h"

/* Returns allocated device tree source that adds @soc's components to QEMU's virt machine. */
char *devicetree_describe(const struct soc *soc);

#endif
