// SPDX-License-Identifier: GPL-2.0
/*
 * The size and order of PLT stubs vary with the linker and with branch protection. But every
 * stub loads one GOT slot, and the relocation for that slot names the stub's target. So we
 * find the stubs by matching the instructions of that load.
 */
#include "symbols/plt.h"

#include <sys/param.h>

#define A64_BTI_C 0xd503245fU
#define A64_ADRP_X16_MASK 0x9f00001fU
#define A64_ADRP_X16 0x90000010U
#define A64_LDR_X17_X16_MASK 0xffc003ffU
#define A64_LDR_X17_X16 0xf9400211U

#define X86_ENDBR64 "\xf3\x0f\x1e\xfa"
#define X86_BND 0xf2
#define X86_JMP_RIP "\xff\x25"
#define X86_JMP_RIP_SIZE 6
#define X86_STUB_ALIGN 8

/*
 * If a stub starts at @code, sets *@slot to the address of its GOT slot, and returns the
 * number of bytes to skip to get past the load. Otherwise returns 0.
 */
typedef size_t (*match_fn)(const u8 *code, size_t size, u64 address, u64 *slot);

static size_t match_a64(const u8 *code, size_t size, u64 address, u64 *slot)
{
	u32 words[3] = {};
	u32 adrp, ldr;
	s64 pages;
	int at;

	memcpy(words, code, MIN(size, sizeof(words)));
	at = words[0] == A64_BTI_C;
	adrp = words[at];
	ldr = words[at + 1];
	if ((adrp & A64_ADRP_X16_MASK) != A64_ADRP_X16 ||
	    (ldr & A64_LDR_X17_X16_MASK) != A64_LDR_X17_X16)
		return 0;
	pages = (s64)((s32)(adrp << 8) >> 13) * 4 + (adrp >> 29 & 3);
	*slot = ((address + at * 4) & ~0xfffULL) + pages * 4096 + (ldr >> 10 & 0xfff) * 8;
	return (at + 2) * sizeof(u32);
}

static size_t match_x86(const u8 *code, size_t size, u64 address, u64 *slot)
{
	u8 bytes[16] = {};
	size_t at = 0;
	s32 distance;

	memcpy(bytes, code, MIN(size, sizeof(bytes)));
	if (!memcmp(bytes, X86_ENDBR64, strlen(X86_ENDBR64)))
		at += strlen(X86_ENDBR64);
	at += bytes[at] == X86_BND;
	if (memcmp(bytes + at, X86_JMP_RIP, strlen(X86_JMP_RIP)) != 0)
		return 0;
	memcpy(&distance, bytes + at + strlen(X86_JMP_RIP), sizeof(distance));
	*slot = address + at + X86_JMP_RIP_SIZE + distance;
	return roundup(at + X86_JMP_RIP_SIZE, X86_STUB_ALIGN);
}

/*
 * Returns the name of a relocation's symbol, or NULL. A relocation without a symbol is for an
 * ifunc, and takes the name of the resolver to which its addend points.
 */
static const char *relocation_name(const struct elf_file *file, const GElf_Shdr *header,
				   const GElf_Rela *rela, const struct functions *functions)
{
	Elf_Scn *table = elf_getscn(file->elf, header->sh_link);
	const struct function *resolver;
	GElf_Shdr table_header;
	GElf_Sym symbol;

	if (!GELF_R_SYM(rela->r_info)) {
		resolver = functions_at(functions, rela->r_addend);
		return resolver ? resolver->name : NULL;
	}
	if (!gelf_getshdr(table, &table_header) ||
	    !gelf_getsym(elf_getdata(table, NULL), GELF_R_SYM(rela->r_info), &symbol))
		return NULL;
	return elf_strptr(file->elf, table_header.sh_link, symbol.st_name);
}

/* Maps the address of each GOT slot that @section relocates to the name of the slot's target. */
static void name_slots(const struct elf_file *file, const char *section,
		       const struct functions *functions, GHashTable *slots)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, section, &header), NULL);
	GElf_Rela rela;

	for (int i = 0; gelf_getrela(data, i, &rela); i++) {
		u32 type = GELF_R_TYPE(rela.r_info);

		if (type != R_AARCH64_RELATIVE && type != R_X86_64_RELATIVE)
			g_hash_table_insert(slots, g_memdup2(&rela.r_offset, sizeof(u64)),
					    (char *)relocation_name(file, &header, &rela,
								    functions));
	}
}

/*
 * Appends the stubs in @section to @stubs. Each stub's size reaches to the end of the section;
 * build_table() later shortens it to end where the next stub starts.
 */
static void find_stubs(const struct elf_file *file, const char *section, GHashTable *slots,
		       struct functions *functions, GArray *stubs)
{
	bool is_a64 = file->header.e_machine == EM_AARCH64;
	match_fn match = is_a64 ? match_a64 : match_x86;
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, section, &header), NULL);

	for (size_t at = 0; data && at < data->d_size;) {
		struct function stub = { header.sh_addr + at, data->d_size - at, "[plt]", true };
		u64 slot = 0;
		size_t length = match((u8 *)data->d_buf + at, stub.size, stub.address, &slot);
		const char *target = length ? g_hash_table_lookup(slots, &slot) : NULL;

		if (target) {
			g_autofree char *name = g_strconcat(target, "@plt", NULL);

			stub.name = g_string_chunk_insert(functions->names, name);
		}
		/*
		 * The code before the first stub is the header that all stubs use for lazy
		 * binding.
		 */
		if (target || !at)
			g_array_append_val(stubs, stub);
		at += length ?: is_a64 ? sizeof(u32) : X86_STUB_ALIGN;
	}
}

GArray *plt_stubs(const struct elf_file *file, struct functions *functions)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	g_autoptr(GHashTable)
		slots = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	GArray *stubs = g_array_new(false, false, sizeof(struct function));

	if (file->header.e_type == ET_REL ||
	    (file->header.e_machine != EM_AARCH64 && file->header.e_machine != EM_X86_64))
		return stubs;
	name_slots(file, ".rela.plt", functions, slots);
	name_slots(file, ".rela.dyn", functions, slots);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		find_stubs(file, sections[i], slots, functions, stubs);
	return stubs;
}
