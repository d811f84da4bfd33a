/* SPDX-License-Identifier: GPL-2.0 */
/* The text formats that list a binary's ranges and branches by address. */
#ifndef EXPORT_TEXT_H
#define EXPORT_TEXT_H

#include "export/options.h"

/* Writes AutoFDO's text format. Needs the binary, to translate the addresses. */
int autofdo_write(const struct binary_profile *entry, const struct export_options *options,
		  FILE *out);
/* Writes BOLT's pre-aggregated format. */
int bolt_write(const struct binary_profile *entry, const struct export_options *options, FILE *out);
/* Writes the input of llvm-profgen's --unsymbolized-profile. */
int unsymbolized_write(const struct binary_profile *entry, const struct export_options *options,
		       FILE *out);

#endif /* EXPORT_TEXT_H */
