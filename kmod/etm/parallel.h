/* SPDX-License-Identifier: GPL-2.0 */
/* Runs an operation for a list of struct pc_sink at once, and waits for it. The list may be empty. */
#ifndef KMOD_ETM_PARALLEL_H
#define KMOD_ETM_PARALLEL_H

#include <linux/list.h>

/* Each per-CPU sink is copied on its own CPU. */
void pc_parallel_copy(struct list_head *sinks);
void pc_parallel_compress(struct list_head *sinks);

#endif /* KMOD_ETM_PARALLEL_H */
