/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes a SYMBOLS entry for each kernel function in a window's samples, so that the trace file can
 * be read without kallsyms. Only the worker calls these functions.
 */
#ifndef KMOD_SAMPLING_SYMBOLS_H
#define KMOD_SAMPLING_SYMBOLS_H

#include "uapi/profcollect_record.h"

/* Writes the functions of @sample that have not been written since pc_symbols_reset(). */
void pc_symbols_write(const struct profcollect_sample *sample);
void pc_symbols_reset(void);

#endif /* KMOD_SAMPLING_SYMBOLS_H */
