/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a summary on standard output, as text for people. */
#ifndef CLI_SUMMARY_TEXT_H
#define CLI_SUMMARY_TEXT_H

#include "analysis/summary.h"

void summary_print_text(const struct summary *summary);

#endif /* CLI_SUMMARY_TEXT_H */
