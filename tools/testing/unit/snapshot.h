/* SPDX-License-Identifier: GPL-2.0 */
/* Makes an Arm snapshot directory with one trace unit. */
#ifndef UNIT_SNAPSHOT_H
#define UNIT_SNAPSHOT_H

#include "encoder.h"

/* Returns a new directory with @code at 0x1000 and the packets of @e. Clears @e. */
char *save_snapshot(struct encoder *e, const u32 *code, size_t size);

#endif /* UNIT_SNAPSHOT_H */
