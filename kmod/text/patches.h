/* SPDX-License-Identifier: GPL-2.0 */
/* Notices which words of a text the kernel patches. The caller serialises these functions. */
#ifndef KMOD_TEXT_PATCHES_H
#define KMOD_TEXT_PATCHES_H

#include "text/text.h"

int pc_patches_start(void);
void pc_patches_stop(void);
/* Patches a word, and returns whether that was noticed. The owner can turn all kprobes off. */
bool pc_patches_are_noticed(void);

/* Call this before copying the code, so that no patch falls between the two. */
int pc_patches_watch(struct pc_text *text);
/* Stops watching, before the memory of the code is reused. May be repeated. */
void pc_patches_unwatch(struct pc_text *text);
/* Frees the bitmaps of a text that is no longer watched. */
void pc_patches_free(struct pc_text *text);

/*
 * Replaces @text->recent with the words that have been written since the last call, and adds those
 * to @text->patched. The last of those writes may still be in progress.
 */
void pc_patches_collect(struct pc_text *text);

#endif /* KMOD_TEXT_PATCHES_H */
