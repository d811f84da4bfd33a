/* SPDX-License-Identifier: GPL-2.0 */
/* Reasons for not tracing a CPU that several files give. They may be compared by address. */
#ifndef KMOD_ETM_REASONS_H
#define KMOD_ETM_REASONS_H

extern const char pc_why_busy[];
extern const char pc_why_wrong_layout[];

/* Returns the errno that goes with any "keyword: sentence", as provider.h defines it. */
int pc_error_of_reason(const char *why);

#endif /* KMOD_ETM_REASONS_H */
