/* SPDX-License-Identifier: GPL-2.0 */
/* The BPF program that says which binaries are of interest. */
#ifndef KMOD_TASKS_FILTER_H
#define KMOD_TASKS_FILTER_H

#include <linux/fs.h>
#include <linux/skbuff.h>

/* On error, sets @why and keeps the old filter. */
int pc_filter_set(int fd, const char *text, const char **why);
void pc_filter_clear(void);
/* Adds PROFCOLLECT_A_FILTER_TEXT if there is a filter. */
int pc_filter_put_text(struct sk_buff *skb);

/* The path that the filter judges, within @buffer of PATH_MAX bytes, or NULL if it is too long. */
const char *pc_filter_path(const struct file *file, char *buffer);

/* Neither of these sleeps. With no filter, everything is accepted. */
bool pc_filter_accepts_path(const char *path);
bool pc_filter_accepts_file(const struct file *file);

#endif /* KMOD_TASKS_FILTER_H */
