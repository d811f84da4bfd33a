/* SPDX-License-Identifier: GPL-2.0 */
/* The table of output formats. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include "export/exporter.h"
#include "export/profile_files.h"

/* Ignores letter case. Returns NULL if there is no such format. */
const struct format *format_find(const char *name);
/* Returns the names with commas between them, for the caller to free. */
char *format_names(void);

#endif /* EXPORT_EXPORT_H */
