// SPDX-License-Identifier: GPL-2.0
/*
 * arm64 announces no change to its code, and comparing the code at two times would miss a static
 * key that was turned on and off again in between. But static keys, ftrace, kprobes and BPF all
 * write through copy_to_kernel_nofault(), so a kprobe on that function sees every patch.
 */
#include <linux/bitmap.h>
#include <linux/jump_label.h>
#include <linux/kprobes.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "text/patches.h"

#define PAR_ADDRESS GENMASK_ULL(51, 12)

struct pc_text_page {
	struct pc_text *text;
	unsigned long address;
	unsigned long pfn;
};

/* The kernel writes through an alias of the page, so only the page frame identifies the code. */
static DEFINE_XARRAY(pages); /* page frame number -> struct pc_text_page */
static DEFINE_STATIC_KEY_FALSE(test_key);
static bool was_called;

/* Returns 0 if @address is not mapped. */
static unsigned long pfn_of(unsigned long address)
{
	u64 result;

	guard(irqsave)();
	asm volatile("at s1e1r, %0" : : "r"(address));
	isb();
	result = read_sysreg_par();
	return result & SYS_PAR_EL1_F ? 0 : PHYS_PFN(result & PAR_ADDRESS);
}

/* Runs with interrupts off, which is an RCU read-side critical section. */
static int before_write(struct kprobe *probe, struct pt_regs *regs)
{
	unsigned long alias = regs_get_kernel_argument(regs, 0);
	size_t size = regs_get_kernel_argument(regs, 2);
	const struct pc_text_page *page = xa_load(&pages, pfn_of(alias));
	unsigned long first;

	WRITE_ONCE(was_called, true);
	if (!page)
		return 0;
	first = page->address + offset_in_page(alias) - page->text->start;
	for (unsigned long at = round_down(first, AARCH64_INSN_SIZE);
	     at < min(first + size, page->text->size); at += AARCH64_INSN_SIZE)
		set_bit(at / AARCH64_INSN_SIZE, page->text->written);
	/* Pairs with the xchg() in pc_patches_collect(). */
	smp_store_release(&page->text->is_written, true);
	return 0;
}

static struct kprobe probe;

int pc_patches_start(void)
{
	probe = (struct kprobe){ .symbol_name = "copy_to_kernel_nofault",
				 .pre_handler = before_write };
	return register_kprobe(&probe);
}

void pc_patches_stop(void)
{
	unregister_kprobe(&probe);
}

bool pc_patches_are_noticed(void)
{
	WRITE_ONCE(was_called, false);
	if (static_branch_unlikely(&test_key))
		static_branch_disable(&test_key);
	else
		static_branch_enable(&test_key);
	return READ_ONCE(was_called) || !IS_ENABLED(CONFIG_JUMP_LABEL);
}

static size_t nr_pages(const struct pc_text *text)
{
	return PFN_UP(text->start + text->size) - PFN_DOWN(text->start);
}

int pc_patches_watch(struct pc_text *text)
{
	size_t nr_longs = BITS_TO_LONGS(pc_text_nr_words(text));
	int err = 0;

	text->written = kvcalloc(3 * nr_longs, sizeof(long), GFP_KERNEL | __GFP_NOWARN);
	text->pages = kvcalloc(nr_pages(text), sizeof(*text->pages), GFP_KERNEL | __GFP_NOWARN);
	if (!text->written || !text->pages)
		return -ENOMEM;
	text->recent = text->written + nr_longs;
	text->patched = text->recent + nr_longs;
	for (size_t i = 0; !err && i < nr_pages(text); i++) {
		struct pc_text_page *page = &text->pages[i];

		page->text = text;
		page->address = (text->start & PAGE_MASK) + i * PAGE_SIZE;
		page->pfn = pfn_of(page->address);
		err = page->pfn ? xa_insert(&pages, page->pfn, page, GFP_KERNEL) : -EFAULT;
	}
	return err;
}

void pc_patches_unwatch(struct pc_text *text)
{
	for (size_t i = 0; text->pages && i < nr_pages(text); i++)
		xa_cmpxchg(&pages, text->pages[i].pfn, &text->pages[i], NULL, 0);
}

void pc_patches_free(struct pc_text *text)
{
	kvfree(text->pages);
	kvfree(text->written);
}

void pc_patches_collect(struct pc_text *text)
{
	bool is_written = xchg(&text->is_written, false);

	if (!is_written && !text->is_recent)
		return;
	for (size_t i = 0; i < BITS_TO_LONGS(pc_text_nr_words(text)); i++) {
		text->recent[i] = READ_ONCE(text->written[i]) ? xchg(&text->written[i], 0) : 0;
		text->patched[i] |= text->recent[i];
	}
	/* This call may also have taken a bit whose writer has yet to set the flag. */
	text->is_recent = !bitmap_empty(text->recent, pc_text_nr_words(text));
	text->is_patched |= text->is_recent;
}
