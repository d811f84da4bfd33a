/* SPDX-License-Identifier: GPL-2.0 */
/* The CoreSight Address Translation Unit, which sits between an ETR and memory. */
#ifndef BOARD_CATU_H
#define BOARD_CATU_H

#include "component.h"

/* *@ram may be set later. */
struct component *catu_new(uint8_t *const *ram);
/* Returns the physical address for the ETR's @address, or 0 if the CATU answers with an error. */
uint64_t catu_translate(struct component *c, uint64_t address);

#endif
