/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a summary on standard output, as the JSON that Documentation/summary.md describes. */
#ifndef CLI_SUMMARY_JSON_H
#define CLI_SUMMARY_JSON_H

#include "analysis/summary.h"

void summary_print_json(const struct summary *summary);

#endif /* CLI_SUMMARY_JSON_H */
