/* SPDX-License-Identifier: GPL-2.0 */
/* The filter: a BPF program that decides, by path, which binaries are profiled. */
#ifndef KMOD_TASKS_FILTER_H
#define KMOD_TASKS_FILTER_H

#include <linux/fs.h>
#include <linux/skbuff.h>

/*
 * Replaces the filter with the BPF program @fd. @text is its regular expression, which is kept only
 * for display. On error, sets @why and keeps the old filter. May sleep.
 */
int pc_filter_set(int fd, const char *text, const char **why);
void pc_filter_clear(void);
/* Adds PROFCOLLECT_A_FILTER_TEXT if there is a filter. */
int pc_filter_put_text(struct sk_buff *skb);

/*
 * Returns @path as the text that the filter sees, or NULL if that is too long. The result
 * points into @buffer, which must have PATH_MAX bytes.
 */
const char *pc_filter_path(const struct path *path, char *buffer);

/* These two do not sleep. If there is no filter, they accept everything. */
bool pc_filter_accepts_path(const char *path);
bool pc_filter_accepts_file(const struct file *file);

#endif /* KMOD_TASKS_FILTER_H */
