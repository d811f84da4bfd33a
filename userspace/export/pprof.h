/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a profile's counts for pprof: instructions and samples, by function and line. */
#ifndef EXPORT_PPROF_H
#define EXPORT_PPROF_H

#include "export/options.h"

int pprof_export(const struct profile *profile, const struct export_options *options, FILE *out);

#endif /* EXPORT_PPROF_H */
