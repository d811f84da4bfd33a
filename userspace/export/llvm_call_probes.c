// SPDX-License-Identifier: GPL-2.0
/*
 * The section .pseudo_probe is a list of function bodies. A body has the function's GUID, the numbers
 * of its probes and of its inlined calls, the probes, and for each inlined call the number of that
 * call's probe and a body. A function may have several bodies, so each new probe gets its own.
 */
#include "export/llvm_call_probes.h"

#include <unistd.h>

#include "export/llvm_names.h"
#include "symbols/llvm_symbolizer.h"
#include "util/cursor.h"

/* The byte that follows a probe's number. */
#define PROBE_TYPE_BITS 0x0f /* 0 for a basic block, 1 for an indirect call, 2 for a direct call */
#define PROBE_HAS_DISCRIMINATOR 0x40
#define PROBE_ADDRESS_IS_RELATIVE 0x80

/* A call's discriminator. Its probe number has 16 bits, or 13 if a base discriminator follows. */
#define DISCRIMINATOR_MARK 7
#define DISCRIMINATOR_HAS_BASE BIT(28)

struct addition {
	GHashTable *guids; /* the name of each function that has probes -> its 8-byte GUID */
	GByteArray *bytes; /* the new section */
};

static struct cursor contents_of(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	const Elf_Data *data = elf_getdata(elf_file_section(file, name, &header), NULL);

	return data ? (struct cursor){ data->d_buf, data->d_size, false } : (struct cursor){};
}

static bool has_call_probes(struct cursor c)
{
	for (u64 nr_inlined = 0; c.left;) {
		u64 nr_probes;

		if (nr_inlined) {
			cursor_leb128(&c, false);
			nr_inlined--;
		}
		cursor_u64(&c);
		nr_probes = cursor_leb128(&c, false);
		nr_inlined += cursor_leb128(&c, false);
		while (nr_probes-- && c.left) {
			u8 flags;

			cursor_leb128(&c, false);
			flags = cursor_number(&c, 1);
			if (flags & PROBE_TYPE_BITS)
				return true;
			if (flags & PROBE_ADDRESS_IS_RELATIVE)
				cursor_leb128(&c, true);
			else
				cursor_u64(&c);
			if (flags & PROBE_HAS_DISCRIMINATOR)
				cursor_leb128(&c, false);
		}
	}
	return false;
}

/* Each entry of .pseudo_probe_desc is a GUID, a hash of the function's control flow, and a name. */
static void read_guids(struct cursor c, GHashTable *guids)
{
	while (c.left) {
		struct cursor numbers = cursor_take(&c, 2 * sizeof(u64));
		struct cursor name = cursor_take(&c, cursor_leb128(&c, false));

		if (!c.overrun)
			g_hash_table_insert(guids, g_strndup((const char *)name.at, name.left),
					    (void *)numbers.at);
	}
}

static void append_number(GByteArray *bytes, u32 number)
{
	do
		g_byte_array_append(bytes, &(u8){ (number & 0x7f) | (number > 0x7f) << 7 }, 1);
	while (number >>= 7);
}

/* @frames are those of the call at @address, outermost first. */
static void add_probe(void *context, u64 address, const GArray *frames)
{
	const struct addition *addition = context;
	GByteArray *bytes = addition->bytes;
	guint old_len = bytes->len;

	for (guint i = 0; i < frames->len; i++) {
		const struct llvm_frame *frame = &g_array_index(frames, struct llvm_frame, i);
		g_autofree char *name = frame->name ? llvm_plain_name(frame->name) : NULL;
		const u8 *guid = name ? g_hash_table_lookup(addition->guids, name) : NULL;
		u32 packed = frame->discriminator;
		bool is_last = i == frames->len - 1;

		if (!guid || (packed & DISCRIMINATOR_MARK) != DISCRIMINATOR_MARK) {
			g_byte_array_set_size(bytes, old_len);
			return;
		}
		g_byte_array_append(bytes, guid, sizeof(u64));
		append_number(bytes, is_last);
		append_number(bytes, !is_last);
		append_number(bytes,
			      packed >> 3 & (packed & DISCRIMINATOR_HAS_BASE ? 0x1fff : 0xffff));
		if (!is_last)
			continue;
		append_number(bytes, packed >> 26 & 3);
		g_byte_array_append(bytes, (const u8 *)&(u64){ htole64(address) }, sizeof(u64));
	}
}

/* Returns the branches that leave for a function's entry or for another binary: (address, 0). */
static struct counts find_calls(const struct binary_profile *entry,
				const struct functions *functions)
{
	struct counts calls = {};

	for (int kind = COUNT_DIRECT; kind <= COUNT_INDIRECT; kind++) {
		counts_for_each(branch, &entry->counts[kind]) {
			const struct function *target = functions_at(functions, branch->to);

			if (!target || target->address == branch->to)
				counts_add(&calls, branch->from, 0, 1);
		}
	}
	return calls;
}

static int replace_section(struct elf_file **code, const GByteArray *bytes)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(*code, ".pseudo_probe", &header);
	int copy = elf_file_copy_to_memory(*code);
	struct elf_file *new = NULL;

	header.sh_offset = lseek(copy, 0, SEEK_END);
	header.sh_size = bytes->len;
	if (write(copy, bytes->data, bytes->len) == bytes->len &&
	    elf_file_write_section_header(*code, elf_ndxscn(section), &header, copy))
		new = elf_file_open((*code)->path, copy, 0, ELF_FILE_TO_END);
	else if (copy >= 0)
		close(copy);
	if (!new)
		return fail(ENOMEM, "%s: cannot make a copy in memory", (*code)->path);
	elf_file_close(*code);
	*code = new;
	return 0;
}

int llvm_add_call_probes(struct elf_file **code, const struct elf_file *debug,
			 const struct binary_profile *entry, const struct functions *functions)
{
	g_autoptr(GHashTable) guids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct cursor old = contents_of(*code, ".pseudo_probe");
	g_autofree char *dir = g_path_get_dirname(debug->path);
	struct llvm_symbolizer *symbolizer;
	struct counts calls;

	if (!old.left || has_call_probes(old))
		return 0;
	symbolizer = llvm_symbolizer_start(debug->fd,
					   g_file_test(dir, G_FILE_TEST_IS_DIR) ? dir : NULL, NULL);
	if (!symbolizer)
		return fail(
			ENOENT,
			"%s: its profile needs llvm-symbolizer; install LLVM, or name the program in $LLVM_SYMBOLIZER_PATH",
			entry->binary->path);
	read_guids(contents_of(*code, ".pseudo_probe_desc"), guids);
	g_byte_array_append(bytes, old.at, old.left);
	calls = find_calls(entry, functions);
	counts_for_each(call, &calls)
		llvm_symbolizer_ask(symbolizer, call->from, call->from + 1, 1, add_probe,
				    &(struct addition){ guids, bytes });
	counts_clear(&calls);
	llvm_symbolizer_stop(symbolizer);
	return replace_section(code, bytes);
}
