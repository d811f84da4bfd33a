// SPDX-License-Identifier: GPL-2.0
/*
 * libdw splits .eh_frame into entries, but does not give a function's language-specific data area.
 * That area is in .gcc_except_table. It has the same layout for C++, C and Rust, which the Itanium
 * C++ ABI's exception handling tables define.
 */
#include "symbols/landing_pads.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/elf_file.h"
#include "util/cursor.h"

#define FORMAT_BITS 0x0f
#define BASE_BITS 0x70

struct described_function {
	u64 start;
	u64 size;
	u64 data_area; /* its address, or 0 */
};

/* The contents of a section. */
struct section {
	const u8 *bytes;
	u64 address;
	u64 size;
	size_t pointer_size;
};

struct landing_pads {
	GArray *functions; /* struct described_function, in order of address */
	struct section table; /* owns its bytes */
};

/* The encodings that a common information entry gives to the entries of its functions. */
struct encodings {
	bool has_augmentation;
	u8 function;
	u8 data_area;
};

static u64 read_value(const struct section *section, struct cursor *c, u8 encoding)
{
	switch (encoding & FORMAT_BITS) {
	case DW_EH_PE_absptr:
		return cursor_number(c, section->pointer_size);
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		return cursor_leb128(c, encoding & DW_EH_PE_signed);
	case DW_EH_PE_udata2:
		return cursor_u16(c);
	case DW_EH_PE_sdata2:
		return (int16_t)cursor_u16(c);
	case DW_EH_PE_udata4:
		return cursor_u32(c);
	case DW_EH_PE_sdata4:
		return (s32)cursor_u32(c);
	default:
		return cursor_u64(c);
	}
}

static u64 read_pointer(const struct section *section, struct cursor *c, u8 encoding)
{
	u64 here = section->address + (c->at - section->bytes);
	u64 value = encoding == DW_EH_PE_omit ? 0 : read_value(section, c, encoding);

	return value && (encoding & BASE_BITS) == DW_EH_PE_pcrel ? here + value : value;
}

static struct encodings read_encodings(const struct section *section, const Dwarf_CIE *cie)
{
	struct encodings encodings = { cie->augmentation[0] == 'z', DW_EH_PE_absptr,
				       DW_EH_PE_omit };
	struct cursor c = { cie->augmentation_data, cie->augmentation_data_size, false };

	for (const char *letter = cie->augmentation; encodings.has_augmentation && *letter;
	     letter++) {
		if (*letter == 'R')
			encodings.function = cursor_number(&c, 1);
		else if (*letter == 'L')
			encodings.data_area = cursor_number(&c, 1);
		else if (*letter == 'P')
			read_value(section, &c, cursor_number(&c, 1));
	}
	return encodings;
}

static void add_function(struct landing_pads *pads, const struct section *section,
			 const Dwarf_FDE *fde, struct encodings encodings)
{
	struct cursor c = { fde->start, fde->end - fde->start, false };
	struct described_function function = {};

	function.start = read_pointer(section, &c, encodings.function);
	function.size = read_value(section, &c, encodings.function);
	if (encodings.has_augmentation && cursor_leb128(&c, false))
		function.data_area = read_pointer(section, &c, encodings.data_area);
	if (!c.overrun && function.start)
		g_array_append_val(pads->functions, function);
}

static void read_functions(struct landing_pads *pads, const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, ".eh_frame", &header), NULL);
	const u8 *ident = file->header.e_ident;
	struct section section;
	Dwarf_CFI_Entry entry, common;
	Dwarf_Off next, unused;

	if (!data || !data->d_buf)
		return;
	section = (struct section){ data->d_buf, header.sh_addr, data->d_size,
				    pads->table.pointer_size };
	for (Dwarf_Off at = 0; !dwarf_next_cfi(ident, data, true, at, &next, &entry); at = next)
		if (!dwarf_cfi_cie_p(&entry) &&
		    !dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer, &unused, &common) &&
		    dwarf_cfi_cie_p(&common))
			add_function(pads, &section, &entry.fde,
				     read_encodings(&section, &common.cie));
}

static int compare_starts(const void *a, const void *b)
{
	return compare_u64(((const struct described_function *)a)->start,
			   ((const struct described_function *)b)->start);
}

struct landing_pads *landing_pads_read(struct images *images, const struct binary *binary)
{
	struct landing_pads *pads = g_new0(struct landing_pads, 1);
	struct elf_file *file = images_open(images, binary, ".eh_frame");
	GElf_Shdr header;

	pads->functions = g_array_new(false, false, sizeof(struct described_function));
	if (!file)
		return pads;
	pads->table.pointer_size = file->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	read_functions(pads, file);
	g_array_sort(pads->functions, compare_starts);
	if (elf_file_section(file, ".gcc_except_table", &header)) {
		pads->table.bytes = elf_file_read(file, header.sh_offset, header.sh_size);
		pads->table.address = header.sh_addr;
		pads->table.size = pads->table.bytes ? header.sh_size : 0;
	}
	elf_file_close(file);
	return pads;
}

void landing_pads_free(struct landing_pads *pads)
{
	if (!pads)
		return;
	g_free((void *)pads->table.bytes);
	g_array_unref(pads->functions);
	g_free(pads);
}

static int compare_address_to_function(const void *key, const void *element)
{
	const struct described_function *function = element;
	u64 address = *(const u64 *)key;

	return address < function->start ? -1 : address - function->start >= function->size;
}

static const struct described_function *function_at(const struct landing_pads *pads, u64 address)
{
	if (!pads->functions->len)
		return NULL;
	return bsearch(&address, pads->functions->data, pads->functions->len,
		       sizeof(struct described_function), compare_address_to_function);
}

u64 landing_pads_function(const struct landing_pads *pads, u64 address)
{
	const struct described_function *function = function_at(pads, address);

	return function ? function->start : 0;
}

u64 landing_pads_find(const struct landing_pads *pads, u64 address)
{
	const struct described_function *function = function_at(pads, address);
	const struct section *table = &pads->table;
	struct cursor c = { table->bytes, table->size, false };
	u8 encoding;
	u64 base;

	if (!function || !function->data_area ||
	    function->data_area - table->address >= table->size)
		return 0;
	cursor_take(&c, function->data_area - table->address);
	encoding = cursor_number(&c, 1);
	base = read_pointer(table, &c, encoding) ?: function->start;
	if (cursor_number(&c, 1) != DW_EH_PE_omit)
		cursor_leb128(&c, false); /* the offset of the table of types */
	encoding = cursor_number(&c, 1);
	for (c = cursor_take(&c, cursor_leb128(&c, false)); c.left;) {
		u64 start = read_value(table, &c, encoding), size = read_value(table, &c, encoding);
		u64 pad = read_value(table, &c, encoding);

		cursor_leb128(&c, false); /* the action */
		if (address - function->start - start < size)
			return pad && !c.overrun ? base + pad : 0;
	}
	return 0;
}
