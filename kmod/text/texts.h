/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps the texts that kernel trace is decoded against, and describes them in each window. The
 * kernel patches its own code, so vmlinux and the modules' files would give wrong counts.
 */
#ifndef KMOD_TEXT_TEXTS_H
#define KMOD_TEXT_TEXTS_H

#include <linux/errno.h>
#include <linux/types.h>

#ifdef HAVE_ETM
/*
 * Only the worker calls the next four functions. This one copies the texts on first use. Call it
 * just before tracing starts, once the module has made its own patches. On error, sets @why.
 */
int pc_texts_prepare(const char **why);
/* Writes the TEXTS and TEXT_CHANGES records with which a window begins. */
void pc_texts_describe(void);
/* Writes what has changed since the last call. Call it after a copy, before writing the trace. */
void pc_texts_write_changes(void);
/* Frees the texts, unless a window in the ring needs them. */
void pc_texts_release_if_unused(void);
void pc_texts_uninit(void);

/*
 * Copies up to @size bytes of the contents of text @number, from @offset on. Returns how many, or
 * -ENOENT if the text has been freed. See READ_TEXT for number 0. Any task may call this. On
 * error, may set @why.
 */
ssize_t pc_texts_read(u32 number, size_t offset, void *buffer, size_t size, const char **why);
#else
static inline void pc_texts_uninit(void)
{
}

static inline ssize_t pc_texts_read(u32 number, size_t offset, void *buffer, size_t size,
				    const char **why)
{
	return -ENOENT;
}
#endif

#endif /* KMOD_TEXT_TEXTS_H */
