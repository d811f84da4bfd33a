/* SPDX-License-Identifier: GPL-2.0 */
/* Reads /proc/kallsyms, or a copy of it. */
#ifndef UTIL_KALLSYMS_H
#define UTIL_KALLSYMS_H

#include "util/util.h"

/* @name is valid only during the call. */
typedef void (*kallsyms_fn)(void *context, u64 address, const char *name, bool is_global);

/* Calls @fn with each symbol of code, in the order of the file. Prints no error. */
int kallsyms_read(const char *path, kallsyms_fn fn, void *context);

#endif /* UTIL_KALLSYMS_H */
