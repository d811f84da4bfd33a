/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads a mapped file through its page cache. The file is never opened, because its owner could
 * notice that, or block it, with a lease or with fanotify.
 */
#ifndef KMOD_TASKS_CONTENTS_H
#define KMOD_TASKS_CONTENTS_H

#include <linux/fs.h>

/* A range of bytes in a file: the whole file, or one member of an archive. */
struct pc_contents {
	struct inode *inode; /* under overlayfs, the inode in the layer */
	u64 start;
	u64 size;
};

/*
 * Reads @size bytes at @offset in @contents. Returns false unless they can all be read. May sleep.
 * Only the worker calls this.
 */
bool pc_contents_read(const struct pc_contents *contents, u64 offset, void *to, size_t size);

#endif /* KMOD_TASKS_CONTENTS_H */
