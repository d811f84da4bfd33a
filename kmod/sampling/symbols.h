/* SPDX-License-Identifier: GPL-2.0 */
/* Names the kernel functions in a window's samples, so that the trace needs no kallsyms. */
#ifndef KMOD_SAMPLING_SYMBOLS_H
#define KMOD_SAMPLING_SYMBOLS_H

#include "uapi/profcollect_record.h"

/* Writes the entries that are new since pc_symbols_reset(). Only the worker calls these. */
void pc_symbols_write(const struct profcollect_sample *sample);
void pc_symbols_reset(void);

#endif /* KMOD_SAMPLING_SYMBOLS_H */
