/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a summary, as text or as JSON. */
#ifndef CLI_SUMMARY_PRINT_H
#define CLI_SUMMARY_PRINT_H

#include "analysis/summary.h"

void summary_print_text(const struct summary *summary);
void summary_print_json(const struct summary *summary);

#endif /* CLI_SUMMARY_PRINT_H */
