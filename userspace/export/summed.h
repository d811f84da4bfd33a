/* SPDX-License-Identifier: GPL-2.0 */
/* The exporter of every format that is written from the sum of all inputs. */
#ifndef EXPORT_SUMMED_H
#define EXPORT_SUMMED_H

#include "export/exporter.h"

/* Opens no file: the output is written by the exporter's finish(). */
int summed_exporter_open(const struct format *format, const struct export_options *options,
			 const char *path, struct exporter **exporter);

#endif /* EXPORT_SUMMED_H */
