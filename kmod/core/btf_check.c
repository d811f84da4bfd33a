// SPDX-License-Identifier: GPL-2.0
/* The kernel exports no way to search its BTF. Documentation/bpf/btf.rst there gives the format. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/vmalloc.h>
#include <uapi/linux/btf.h>

#include "core/btf_check.h"

#define BTF_PATH "/sys/kernel/btf/vmlinux"

struct sections {
	const void *types;
	const void *types_end;
	const char *strings;
	u32 strings_size;
};

/* The bytes that follow a struct btf_type: a fixed part, and a part for each of its "vlen" items. */
static const struct {
	u8 fixed;
	u8 each;
} trailers[NR_BTF_KINDS] = {
	[BTF_KIND_INT] = { .fixed = sizeof(u32) },
	[BTF_KIND_ARRAY] = { .fixed = sizeof(struct btf_array) },
	[BTF_KIND_STRUCT] = { .each = sizeof(struct btf_member) },
	[BTF_KIND_UNION] = { .each = sizeof(struct btf_member) },
	[BTF_KIND_ENUM] = { .each = sizeof(struct btf_enum) },
	[BTF_KIND_FUNC_PROTO] = { .each = sizeof(struct btf_param) },
	[BTF_KIND_VAR] = { .fixed = sizeof(struct btf_var) },
	[BTF_KIND_DATASEC] = { .each = sizeof(struct btf_var_secinfo) },
	[BTF_KIND_DECL_TAG] = { .fixed = sizeof(struct btf_decl_tag) },
	[BTF_KIND_ENUM64] = { .each = sizeof(struct btf_enum64) },
};

static bool find_sections(const void *file, size_t size, struct sections *btf)
{
	const struct btf_header *header = file;

	if (size < sizeof(*header) || header->magic != BTF_MAGIC || !header->str_len ||
	    (u64)header->hdr_len + header->type_off + header->type_len > size ||
	    (u64)header->hdr_len + header->str_off + header->str_len > size)
		return false;
	btf->types = file + header->hdr_len + header->type_off;
	btf->types_end = btf->types + header->type_len;
	btf->strings = file + header->hdr_len + header->str_off;
	btf->strings_size = header->str_len;
	return !btf->strings[btf->strings_size - 1];
}

static bool is_named(const struct sections *btf, u32 name_offset, const char *name)
{
	return name_offset < btf->strings_size && !strcmp(btf->strings + name_offset, name);
}

static const struct btf_type *find_struct(const struct sections *btf, const char *name)
{
	const struct btf_type *type;

	for (const void *at = btf->types; at + sizeof(*type) <= btf->types_end;) {
		u32 kind;

		type = at;
		kind = BTF_INFO_KIND(type->info);
		if (kind >= ARRAY_SIZE(trailers))
			break;
		/* Without the cast, GCC 14.2 for arm64 drops the mask of BTF_INFO_VLEN(). */
		at += sizeof(*type) + trailers[kind].fixed +
		      (size_t)trailers[kind].each * BTF_INFO_VLEN(type->info);
		if (at <= btf->types_end && kind == BTF_KIND_STRUCT &&
		    is_named(btf, type->name_off, name))
			return type;
	}
	return NULL;
}

static bool has_member(const struct sections *btf, const struct btf_type *type,
		       const struct pc_btf_member *wanted)
{
	const struct btf_member *members = (const void *)(type + 1);

	for (u32 i = 0; i < BTF_INFO_VLEN(type->info); i++)
		if (is_named(btf, members[i].name_off, wanted->name))
			return members[i].offset == wanted->offset * BITS_PER_BYTE;
	return false;
}

/*
 * Returns the file's contents in vmalloc() memory, or an ERR_PTR(). kernel_read_file() is no use
 * here: it has no ID for this purpose, and security modules warn about an unknown ID.
 */
static void *read_btf(size_t *size)
{
	struct file *file = filp_open(BTF_PATH, O_RDONLY, 0);
	loff_t position = 0;
	ssize_t got = 1;
	void *data;

	if (IS_ERR(file))
		return ERR_CAST(file);
	*size = i_size_read(file_inode(file));
	data = __vmalloc(*size, GFP_KERNEL | __GFP_NOWARN);
	while (data && got > 0 && position < *size)
		got = kernel_read(file, data + position, *size - position, &position);
	fput(file);
	if (data && got > 0)
		return data;
	vfree(data);
	return ERR_PTR(data ? got ?: -EIO : -ENOMEM);
}

int pc_btf_check_struct(const char *name, const struct pc_btf_member *members, size_t nr_members)
{
	const struct btf_type *type;
	struct sections btf;
	bool matches;
	size_t size;
	void *file = read_btf(&size);

	if (IS_ERR(file))
		return PTR_ERR(file) == -ENOMEM ? -ENOMEM : -ENOENT;
	type = find_sections(file, size, &btf) ? find_struct(&btf, name) : NULL;
	matches = type;
	for (size_t i = 0; matches && i < nr_members; i++)
		matches = has_member(&btf, type, &members[i]);
	vfree(file);
	return matches ? 0 : -EINVAL;
}
