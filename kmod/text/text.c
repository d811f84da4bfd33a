// SPDX-License-Identifier: GPL-2.0
/* The kernel exports neither the bounds of its sections nor a build ID, so this file finds them. */
#include <asm/image.h>
#include <linux/elf.h>
#include <linux/kallsyms.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "text/text.h"

#define NOTE_TYPE_BUILD_ID 3
#define BUILD_ID_MIN 8

struct note_head {
	Elf64_Nhdr header;
	char name[sizeof("GNU")];
};

/* Searches from the end, because the kernel's note follows that of the vDSO which it contains. */
static void find_build_id(struct profcollect_text *entry, unsigned long start, unsigned long end)
{
	for (unsigned long at = end - sizeof(struct note_head); at >= start; at -= sizeof(u32)) {
		struct note_head note;
		size_t size;

		if (copy_from_kernel_nofault(&note, (void *)at, sizeof(note)) ||
		    note.header.n_namesz != sizeof(note.name) ||
		    note.header.n_type != NOTE_TYPE_BUILD_ID ||
		    note.header.n_descsz < BUILD_ID_MIN ||
		    memcmp(note.name, "GNU", sizeof(note.name)))
			continue;
		size = min_t(size_t, note.header.n_descsz, sizeof(entry->build_id));
		if (!copy_from_kernel_nofault(entry->build_id, (void *)at + sizeof(note), size))
			entry->build_id_size = size;
		return;
	}
}

/* The segment before _stext holds the header of the image. Some kernels do not map that segment. */
static bool is_image_header(unsigned long address)
{
	struct arm64_image_header header;

	return copy_from_kernel_nofault(&header, (void *)address, sizeof(header)) ||
	       !memcmp(&header.magic, ARM64_IMAGE_MAGIC, sizeof(header.magic));
}

/* kstrdup_const() returns its argument only for the kernel's read-only data. */
static bool is_kernel_constant(unsigned long address)
{
	const char *copy = kstrdup_const((const char *)address, GFP_KERNEL);

	kfree_const(copy);
	return copy == (const char *)address;
}

/* The kernel's code begins and ends at multiples of SEGMENT_ALIGN, and read-only data follows it. */
static void locate_kernel(struct pc_text *text)
{
	unsigned long start = round_down((unsigned long)schedule, SEGMENT_ALIGN), end = start;

	while (!is_image_header(start - SEGMENT_ALIGN))
		start -= SEGMENT_ALIGN;
	while (!is_kernel_constant(end))
		end += SEGMENT_ALIGN;
	text->start = start;
	text->size = end - start;
	text->entry.link_address = cpu_to_le64(KIMAGE_VADDR + SEGMENT_ALIGN);

	while (is_kernel_constant(end))
		end += PAGE_SIZE;
	find_build_id(&text->entry, text->start + text->size, end);
}

/* The module's PLT may come before its .text section, but has no symbols. */
static unsigned long first_symbol(const struct module *module, unsigned long start,
				  unsigned long end)
{
#ifdef CONFIG_KALLSYMS
	const struct mod_kallsyms *symbols = &module->core_kallsyms;

	for (unsigned int i = 1; i < symbols->num_symtab; i++)
		if (symbols->symtab[i].st_value >= start)
			end = min_t(unsigned long, end, symbols->symtab[i].st_value);
#endif
	return end;
}

static void locate_module(struct pc_text *text, const struct module *module)
{
	struct range code = module_code_range(module), constants = module_rodata_range(module);

	text->start = first_symbol(module, code.start, code.end + 1);
	text->size = round_down(code.end + 1 - text->start, AARCH64_INSN_SIZE);
	strscpy(text->entry.name, module->name, sizeof(text->entry.name));
	if (range_len(&constants))
		find_build_id(&text->entry, constants.start, constants.end + 1);
}

struct pc_text *pc_text_create(const struct module *module)
{
	struct pc_text *text = kzalloc(sizeof(*text), GFP_KERNEL);

	if (!text)
		return NULL;
	if (module)
		locate_module(text, module);
	else
		locate_kernel(text);
	text->module = module;
	text->entry.start = cpu_to_le64(text->start);
	text->entry.size = cpu_to_le32(text->size);
	text->code = text->size ? __vmalloc(text->size, GFP_KERNEL | __GFP_NOWARN) : NULL;
	if (text->code)
		return text;
	kfree(text);
	return NULL;
}

int pc_text_copy_code(struct pc_text *text)
{
	int err = 0;

	for (size_t done = 0; !err && done < text->size; done += SZ_64K) {
		err = copy_from_kernel_nofault(text->code + done, (void *)text->start + done,
					       min_t(size_t, text->size - done, SZ_64K));
		cond_resched();
	}
	return err;
}

/* Returns room for @size more bytes of symbols, or NULL. */
static void *extend_symbols(struct pc_text *text, size_t *capacity, size_t size)
{
	if (text->symbols_size + size > *capacity) {
		void *larger;

		*capacity = 2 * (text->symbols_size + size);
		larger = kvzalloc(*capacity, GFP_KERNEL | __GFP_NOWARN);
		if (larger && text->symbols)
			memcpy(larger, text->symbols, text->symbols_size);
		kvfree(text->symbols);
		text->symbols = larger;
	}
	text->symbols_size = text->symbols ? text->symbols_size + size : 0;
	return text->symbols ? text->symbols + text->symbols_size - size : NULL;
}

int pc_text_find_symbols(struct pc_text *text)
{
	char *name __free(kfree) = NULL;
	unsigned long offset, size;
	size_t capacity = 0;

	if (text->symbols)
		return 0;
	name = kmalloc(KSYM_SYMBOL_LEN, GFP_KERNEL);
	if (!name)
		return -ENOMEM;
	for (size_t at = 0; at < text->size; at += size) {
		struct profcollect_symbol *symbol;
		char *end;

		cond_resched();
		/* The text is "function+0x1c/0x80 [module]", or a bare address. */
		sprint_symbol(name, text->start + at);
		end = strchr(name, '+');
		if (!end || sscanf(end, "+%lx/%lx", &offset, &size) != 2 || offset >= size) {
			size = AARCH64_INSN_SIZE;
			continue;
		}
		size = min(size - offset, text->size - at);
		symbol = extend_symbols(text, &capacity,
					sizeof(*symbol) +
						ALIGN(end - name + 1, PROFCOLLECT_RECORD_ALIGN));
		if (!symbol)
			return -ENOMEM;
		symbol->start = cpu_to_le64(at);
		symbol->size = cpu_to_le32(size);
		symbol->name_size = cpu_to_le16(end - name + 1);
		memcpy(symbol->name, name, end - name);
	}
	return 0;
}

void pc_text_destroy(struct pc_text *text)
{
	kvfree(text->symbols);
	vfree(text->code);
	kfree(text);
}
