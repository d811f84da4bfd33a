/* SPDX-License-Identifier: GPL-2.0 */
/* Lists each binary's symbols in the order in which they first ran, for a linker. */
#ifndef EXPORT_ORDER_H
#define EXPORT_ORDER_H

#include "export/exporter.h"

int order_open(const struct format *format, const struct export_options *options, const char *path,
	       struct exporter **exporter);
/* Writes one of the lists that the exporter from order_open() has made. */
int order_write(const struct binary_profile *entry, const struct export_options *options,
		FILE *out);

#endif /* EXPORT_ORDER_H */
