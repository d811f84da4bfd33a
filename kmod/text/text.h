/* SPDX-License-Identifier: GPL-2.0 */
/* A text: a copy of the code of the kernel or of one module, with its identity and its symbols. */
#ifndef KMOD_TEXT_TEXT_H
#define KMOD_TEXT_TEXT_H

#include <asm/insn.h>
#include <linux/module.h>

#include "uapi/profcollect_record.h"

struct pc_text {
	unsigned long start;
	size_t size;
	struct profcollect_text entry; /* the caller fills in the number and the time */
	void *code; /* as it was when it was copied */
	void *symbols; /* struct profcollect_symbol, repeated; NULL until they are needed */
	size_t symbols_size;

	/* For text/patches.c. The bitmaps have a bit for each word. */
	unsigned long *written; /* since the last pc_patches_collect() */
	unsigned long *recent; /* what that call found */
	unsigned long *patched; /* what all such calls have found */
	bool is_written, is_recent, is_patched; /* each is false if its bitmap is empty */
	struct pc_text_page *pages;

	/* For text/texts.c. */
	struct list_head link;
	const struct module *module; /* NULL for the kernel */
	u64 unloaded_at; /* or 0 */
	bool is_described; /* the current window has an entry for the text, and not yet its end */
};

static inline size_t pc_text_nr_words(const struct pc_text *text)
{
	return text->size / AARCH64_INSN_SIZE;
}

/*
 * Locates the code of @module, or of the kernel if that is NULL, but does not copy it yet. Returns
 * NULL if there is no code or no memory.
 */
struct pc_text *pc_text_create(const struct module *module);
int pc_text_copy_code(struct pc_text *text);
/* Does nothing the second time. The module must still be loaded. */
int pc_text_find_symbols(struct pc_text *text);
void pc_text_destroy(struct pc_text *text);

#endif /* KMOD_TEXT_TEXT_H */
