/* SPDX-License-Identifier: GPL-2.0 */
/* The formats that list a binary's ranges and branches by address. */
#ifndef EXPORT_TEXT_H
#define EXPORT_TEXT_H

#include "export/options.h"

int autofdo_write(const struct binary_profile *entry, const struct export_options *options,
		  FILE *out);
int bolt_write(const struct binary_profile *entry, const struct export_options *options, FILE *out);
int unsymbolized_write(const struct binary_profile *entry, const struct export_options *options,
		       FILE *out);

#endif /* EXPORT_TEXT_H */
